CATALOG = "/api/v1/datasphere/consumption/catalog/spaces"
CHAINS = "/dwaas-core/api/v1/spaces/S/taskchains"


def test_object_lists_page_select_and_filter(tenant, api):
    for number in range(230):
        tenant.add_chain("S", f"TC_{number:03}", [], deployed=number != 7)
    pages = [api.get(CHAINS, params=query).json() for query in ({}, {"top": 200}, {"top": 200, "skip": 200})]
    assert [len(page) for page in pages] == [25, 200, 30]
    assert api.get(CHAINS, params={"filter": "status ne Deployed"}).json() == [{"technicalName": "TC_007"}]
    assert api.get(CHAINS, params={"technicalNames": "TC_007,TC_100", "select": "status"}).json() == [
        {"status": "NotDeployed"},
        {"status": "Deployed"},
    ]
    for query in ({"top": 201}, {"skip": "x"}, {"select": "colour"}, {"filter": "status"}):
        assert api.get(CHAINS, params=query).status_code == 400


def test_the_catalog_links_to_its_next_page(tenant, api):
    tenant.quirks.catalog_page_size = 2
    for name in "ABCDE":
        tenant.add_space(name)
    pages, link = [], CATALOG + "?$top=500"
    while link:
        answer = api.get(link).json()
        pages.append("".join(space["name"] for space in answer["value"]))
        link = answer.get("@odata.nextLink")
    assert pages == ["AB", "CD", "E"]


def test_every_list_can_be_forbidden(tenant, api):
    tenant.add_space("S")
    tenant.quirks.catalog_forbidden = tenant.quirks.object_lists_forbidden = True
    assert {api.get(path).status_code for path in (CATALOG, CHAINS, "/dwaas-core/api/v1/spaces")} == {403}


def test_discovery_tags_every_command_group_and_names_a_working_route(tenant, api):
    tenant.add_chain("S", "TC", [])
    document = api.get("/dwaas-core/api/v1/discovery").json()
    assert {"tasks", "tasks chains", "tasks chains run"} <= {tag["name"] for tag in document["tags"]}
    paths = {call["operationId"]: path for path, item in document["paths"].items() for call in item.values()}
    log_id = api.post(paths["tasks chains run"].format(space="S", object="TC")).json()["logId"]
    assert api.get(paths["tasks logs get"].format(space="S", logId=log_id)).json()["objectId"] == "TC"
