import httpx
import pytest

from dsdesk.simulator.datasphere import CLIENT_SECRET, TECHNICAL_CLIENT_ID, Simulator, Tenant

LOG_MEDIA_TYPE = "application/vnd.sap.datasphere.task.log.{}+json"


class ManualClock:
    def __init__(self):
        self.now = 1_800_000_000.0  # 2027-01-15T08:00:00Z

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


class Api(httpx.Client):
    """A signed-in client, with shorthands for the published routes."""

    def __init__(self, sim):
        # Plain HTTP; skipping the trust store saves loading it for every test.
        super().__init__(base_url=sim.url, trust_env=False, verify=False)

    def ask_token(self, client_id, grant, secret=CLIENT_SECRET, **form):
        return self.post("/oauth/token", auth=(client_id, secret), data={"grant_type": grant, **form})

    def sign_in(self, client_id=TECHNICAL_CLIENT_ID, grant="client_credentials", **form):
        tokens = self.ask_token(client_id, grant, **form).json()
        self.headers["Authorization"] = f"Bearer {tokens['access_token']}"
        return tokens

    def chain(self, verb, target="TC", space="S", **options):
        return self.post(f"/api/v1/datasphere/tasks/chains/{space}/{verb}/{target}", **options)

    def run(self, name="TC", space="S"):
        return self.chain("run", name, space).json()["logId"]

    def log(self, log_id, shape="details.extended", space="S"):
        accept = {"Accept": LOG_MEDIA_TYPE.format(shape)}
        return self.get(f"/api/v1/datasphere/tasks/logs/{space}/{log_id}", headers=accept)

    def children(self, log_id, space="S"):
        return [
            (each["objectId"], each["status"]) for each in self.log(log_id, space=space).json()["children"]
        ]

    def errors(self, log_id, space="S"):
        messages = self.log(log_id, space=space).json()["messages"]
        return [message["text"] for message in messages if message["severity"] == "ERROR"]

    def history(self, name="TC", space="S"):
        return self.get(f"/api/v1/datasphere/tasks/logs/{space}/objects/{name}").json()

    def flow(self, action, name="RF", space="S"):
        path = f"/api/v1/datasphere/spaces/{space}/replication-flows/{name}/{action}"
        return self.request("GET" if action == "status" else "POST", path)


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def tenant(clock):
    return Tenant(clock)


@pytest.fixture
def sim(tenant):
    with Simulator(tenant) as simulator:
        yield simulator


@pytest.fixture
def api(sim):
    with Api(sim) as client:
        client.sign_in()
        yield client
