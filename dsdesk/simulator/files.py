"""A web server for files that are held in memory."""

import ssl

from aiohttp import web

from dsdesk.simulator.hosting import LoopbackServer


class FileServer(LoopbackServer):
    def __init__(self, files: dict[str, bytes], ssl_context: ssl.SSLContext | None = None) -> None:
        super().__init__(0, ssl_context, lambda status, text: web.Response(status=status, text=text))
        self.files = files
        # By name, the address that a request is sent on to.
        self.moved: dict[str, str] = {}

    def _configure(self, app: web.Application) -> None:
        app.router.add_get("/{name}", self._file)

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if name in self.moved:
            raise web.HTTPFound(self.moved[name])
        if name not in self.files:
            raise web.HTTPNotFound
        return web.Response(body=self.files[name], content_type="text/csv")
