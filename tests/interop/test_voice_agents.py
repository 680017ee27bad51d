"""The agents of `tests/src/bin/voice.rs`, written with SignalWire's SDK. Both must give the same document."""

import json
import os
import re
import subprocess
from importlib.resources import files

import httpx2
import jsonschema
import pytest
from programs import BUILT, CREDENTIALS, started
from signalwire import AgentBase
from signalwire.prefabs import SurveyAgent

VOICE = str(BUILT / "voice")
LOGIN = (CREDENTIALS["SWML_BASIC_AUTH_USER"], CREDENTIALS["SWML_BASIC_AUTH_PASSWORD"])
CALL = {"call": {"call_id": "c1", "from": "+15555550100"}}


def shop(**options):
    agent = AgentBase(name="shop", route="/", basic_auth=("user", "pass"), **options)
    agent.prompt_add_section("Role", body="You answer a bicycle shop's phone.")
    ticket = {"ticket": {"type": "string", "description": "The number on the ticket."}}
    # skillbase sets this by itself.
    shared = {"meta_data_token": "skillbase-shop"}
    agent.define_tool("repair_status", "Tells how a repair is getting on.", ticket, print, required=["ticket"], **shared)
    agent.define_tool("opening_hours", "Tells when the shop is open.", {}, print, **shared)
    return agent


def departments():
    agent = shop(record_call=True)
    contexts = agent.define_contexts()
    desk = (
        contexts.add_context("desk")
        .add_section("Role", "Find out what the caller needs.")
        .add_bullets("Manner", ["Be brief.", "Be kind."])
    )
    desk.set_initial_step("route").set_valid_contexts(["repairs"]).add_exit_filler("default", ["One moment."])
    desk.add_step("greet").set_text("Greet the caller.").set_functions([]).set_skip_user_turn(True).set_skip_to_next_step(
        True
    )
    route = (
        desk.add_step("route").add_section("Task", "Ask what it is about.").add_bullets("Choices", ["A repair", "The hours"])
    )
    route.set_step_criteria("The caller has chosen.").set_functions(["opening_hours"]).set_valid_contexts(["repairs"])
    repairs = contexts.add_context("repairs").set_prompt("You are the mechanic.").set_isolated(True).set_history("hide")
    repairs.set_system_prompt("You know bicycles.").set_user_prompt("I am calling about a repair.").set_post_prompt(
        "Note the ticket."
    )
    repairs.set_consolidate(True).set_full_reset(True).set_valid_steps(["close"]).add_enter_filler(
        "en-US", ["Putting you through."]
    )
    repairs.add_step("look_up").set_text("Look the repair up.").set_functions(["repair_status"]).set_valid_steps(
        ["next"]
    ).set_history("keep")
    close = (
        repairs.add_step("close")
        .set_text("Say goodbye.")
        .set_reset_system_prompt("Wrap up.")
        .set_reset_user_prompt("That is all.")
    )
    close.set_reset_consolidate(True).set_reset_full_reset(True).set_end(True)
    agent.add_internal_filler("next_step", "en-US", ["Right."]).add_answer_verb({"max_duration": 900})
    return agent.add_pattern_hint("derailleur", "the railer", "a derailleur", True).set_post_prompt("Sum up the call.")


def intake():
    agent = shop(auto_answer=False)
    call = agent.define_contexts().add_context("default")
    details = call.add_step("details").set_text("Take the details.")
    details.set_gather_info("bicycle", "next_step", "Say that there are four questions.", isolated=True)
    details.add_gather_question("make", "What make is it?", confirm=True, prompt="Spell it back.")
    details.add_gather_question("gears", "How many gears has it?", "integer", isolated=False)
    details.add_gather_question("weight", "What does it weigh?", "number")
    details.add_gather_question("today", "Can you come today?", "boolean", functions=["opening_hours"])
    confirm = call.add_step("confirm").set_text("Read ${global_data.bicycle.make} back.")
    confirm.set_gather_info(completion_action="details").add_gather_question("more", "Anything else?")
    return agent


def branches():
    def for_branch(query, body, headers, agent):
        spanish = headers.get("x-language") == "es"
        agent.add_language(
            *(("Spanish", "es-MX", "elevenlabs.luna:turbo") if spanish else ("English", "en-US", "rime.spore"))
        )
        agent.add_hint(query["branch"]).set_param("end_of_speech_timeout", 400).update_global_data(
            {"number": body["call"]["from"]}
        )
        agent.prompt_add_section("Branch", body=f"This is the {query['branch']} branch.")
        if query["branch"] == "north":
            agent.add_pre_answer_verb("sleep", 200).add_post_ai_verb("hangup", {})

    return (
        shop()
        .add_hint("puncture")
        .set_params({"end_of_speech_timeout": 700, "ai_volume": 2})
        .set_dynamic_config_callback(for_branch)
    )


def without_addresses(document):
    """Each server has its own address and tokens, and ours names the caller in the default URL too."""
    return json.loads(re.sub(r'"http://[^"]*?(/swaig/|/post_prompt/)[^"]*"', r'"\1"', json.dumps(document)))


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
@pytest.mark.parametrize(
    ("build", "query", "language"),
    [(departments, "", "en"), (intake, "", "en"), (branches, "?branch=north", "es"), (branches, "?branch=south", "en")],
)
async def test_both_give_the_same_document(build, query, language, anyio_backend):
    request = {"json": CALL, "headers": {"x-language": language}}
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(build().get_app())) as client:
        theirs = (await client.post(f"http://localhost/{query}", auth=("user", "pass"), **request)).json()
    with started(VOICE, VOICE_AGENT=build.__name__) as (_, address):
        ours = httpx2.post(f"http://{address}/{query}", auth=LOGIN, **request).json()
    assert without_addresses(ours) == without_addresses(theirs)
    order = [
        list(verb["ai"]["prompt"].get("contexts", []))
        for one in (ours, theirs)
        for verb in one["sections"]["main"]
        if "ai" in verb
    ]
    assert order[0] == order[1]


def test_a_misspelt_verb_fails_check_and_start_up():
    def run(agent, command):
        return subprocess.run(
            [VOICE, command], env={**os.environ, "VOICE_AGENT": agent}, capture_output=True, text=True, check=False
        )

    checked, rendered = run("mistaken", "check"), run("mistaken", "swml")
    assert (checked.returncode, rendered.returncode, run("departments", "check").returncode) == (1, 1, 0)
    assert all("did you mean `record_call`?" in done.stderr for done in (checked, rendered))


def test_a_parameter_is_refused_exactly_if_signalwire_s_schema_refuses_it():
    definitions = json.loads((files("signalwire") / "schema.json").read_text())["$defs"]
    parameters = definitions["AIParams"]["properties"]
    limits = {
        int(limit) for limit in re.findall(r'"m..imum": (-?\d+)', json.dumps([parameters, definitions["AttentionTimeout"]]))
    }
    numbers = sorted({limit + step for limit in limits for step in (-1, 0, 1)})
    for value in [*numbers, 0.5, True, "soon", "1h30m", "xml", "inbound", "original", "national", []]:
        given = json.dumps(dict.fromkeys(parameters, value))
        env = {**os.environ, "VOICE_AGENT": "parameters", "VOICE_PARAMETERS": given}
        told = subprocess.run([VOICE, "check"], env=env, capture_output=True, text=True, check=False).stderr
        judges = {name: jsonschema.Draft202012Validator({**one, "$defs": definitions}) for name, one in parameters.items()}
        refused = {name for name, judge in judges.items() if not judge.is_valid(value)}
        assert set(re.findall(r"`(\w+)` of `ai.params`", told)) == refused, value


def survey():
    agent = AgentBase(name="survey", route="/", basic_auth=("user", "pass"))
    questions = [
        ("rating", "How was the repair, from 1 to 5?", "1, 2, 3, 4, 5"),
        ("again", "Would you come to us again?", "yes, no"),
        ("remarks", "What could we do better?", "anything"),
    ]
    listed = [{"title": text, "body": f"Its ID is {key}. The answer may be {allowed}."} for key, text, allowed in questions]
    agent.prompt_add_section("Personality", body="You are calm and brief, and you never suggest an answer.")
    agent.prompt_add_section(
        "Survey Questions", body="Put these to the caller one at a time, and record each answer.", subsections=listed
    )
    agent.prompt_add_section("Conclusion", body="Thank the caller, and say goodbye.")
    parameters = {
        "question_id": {"type": "string", "description": "Which question.", "enum": [key for key, *_ in questions]},
        "response": {"type": "string", "description": "What the caller answered."},
    }
    agent.define_tool(
        "log_response", "Records the caller's answer to one question.", parameters, print, required=list(parameters)
    )
    # The parameters and the native functions are those of the SDK's own survey.
    greeting = "Hello. We have three short questions about your repair."
    prefab = json.loads(SurveyAgent("Repairs", [{"text": "Why?", "type": "open_ended"}], greeting)._render_swml())
    ai = prefab["sections"]["main"][1]["ai"]
    agent.set_params(ai["params"]).set_native_functions(ai["SWAIG"]["native_functions"])
    agent.add_hints([*"12345", "yes", "no"]).set_global_data({"brand_name": "the bicycle shop"})
    return agent.set_post_prompt("Say whether the caller finished the survey.")


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_survey_gives_the_sdk_s_document_and_records_its_answers(anyio_backend):
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(survey().get_app())) as client:
        theirs = (await client.post("http://localhost/", auth=("user", "pass"), json=CALL)).json()
    with started(str(BUILT / "survey")) as (_, address):
        ours = httpx2.post(f"http://{address}/", auth=LOGIN, json=CALL).json()
        assert without_addresses(ours) == without_addresses(theirs)
        ai = ours["sections"]["main"][1]["ai"]
        data, said = ai["global_data"], []
        for question, response in [("rating", 9), ("rating", 4), ("colour", "red"), ("again", "Yes"), ("remarks", "None.")]:
            argument = {"parsed": [{"question_id": question, "response": response}]}
            body = {"function": "log_response", "call_id": "c1", "argument": argument, "global_data": data}
            reply = httpx2.post(ai["SWAIG"]["functions"][0]["web_hook_url"], json=body).json()
            for action in reply.get("action", []):
                data.update(action["set_global_data"])
            said.append(reply["response"])
    assert [one.startswith("Recorded") for one in said] == [False, True, False, True, True]
    assert "the bicycle shop" in said[-1]
    assert data["skill:survey"] == {"rating": "4", "again": "yes", "remarks": "None."}
