"""How the tenant says no."""

from aiohttp import web


def error_answer(status: int, message: str, code: str = "error") -> web.Response:
    return web.json_response(
        {"code": code, "message": message, "details": {"message": message}}, status=status
    )


class Refusal(Exception):
    """A request the tenant turns down. Without a message it is answered with an empty body."""

    def __init__(
        self, status: int, message: str = "", code: str = "error", headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.code = code
        self.headers = headers or {}

    def answer(self) -> web.Response:
        answer = (
            error_answer(self.status, self.message, self.code)
            if self.message
            else web.Response(status=self.status)
        )
        answer.headers.update(self.headers)
        return answer


def conflict(message: str) -> Refusal:
    return Refusal(409, message, "conflict")


def bad_request(message: str) -> Refusal:
    return Refusal(400, message, "badRequest")


def not_found(message: str) -> Refusal:
    return Refusal(404, message, "notFound")
