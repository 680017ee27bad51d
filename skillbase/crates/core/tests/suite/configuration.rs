use serde::Deserialize;
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{Environment, SkillInfo, SkillSpec};
use support::*;

#[derive(Debug, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Units {
    Fahrenheit,
    Celsius,
}

#[derive(Config, Debug)]
struct Forecast {
    /// Scale for temperatures.
    #[config(default = Units::Fahrenheit)]
    units: Units,
    /// Key for the service.
    #[config(env = "WEATHER_API_KEY")]
    api_key: Secret,
}

/// Tells the weather.
#[skill(name = "forecast", env = ["WEATHER_API_KEY"])]
impl Forecast {
    /// Shows the configuration.
    #[tool]
    fn show(&self) -> String {
        format!(
            "{:?} {} {:?}",
            self.units,
            self.api_key.expose().len(),
            self.api_key
        )
    }
}

#[derive(Config)]
struct Lookup {
    /// Most results.
    #[config(default = 3, min = 1, max = 10, env = "LOOKUP_LIMIT")]
    limit: u32,
    #[config(skip)]
    asked: std::sync::atomic::AtomicU32,
}

/// Looks things up.
#[skill(name = "lookup", multiple)]
impl Lookup {
    /// Shows the limit.
    #[tool]
    fn search(&self) -> u32 {
        self.asked
            .fetch_add(1, std::sync::atomic::Ordering::Relaxed)
            + self.limit
    }

    /// Names the instance.
    #[tool]
    fn whoami(#[inject] call: &CallContext) -> String {
        call.instance().to_owned()
    }
}

struct Database;
struct Mailer;

#[derive(Config)]
struct NeedySettings {
    /// Where it runs.
    #[config(name = "region")]
    _region: String,
    /// A number that is not to be shown.
    #[config(name = "pin", hidden, default = 0, max = 9999)]
    _pin: u32,
}

struct Needy;

/// Needs one of everything.
#[skill(name = "needy", env = ["NEEDY_TOKEN"], programs = ["no-such-program-anywhere"])]
impl Needy {
    #[setup]
    fn new(_: NeedySettings, #[inject] _: &Database) -> Self {
        Self
    }

    /// Sends mail.
    #[tool]
    fn send(#[inject] _: &Mailer) {}
}

fn without_wording(mut schema: Value) -> Value {
    schema
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|field| field["description"] = json!("ANY"));
    schema
}

#[test]
fn the_parameter_schema_is_shaped_as_signalwire_s() {
    let single = without_wording(SkillInfo::of::<Forecast>().parameter_schema().unwrap());
    assert_eq!(
        single,
        json_data("signalwire-golden/parameter_schema_single.json")
    );
    let mut multiple = json_data("signalwire-golden/parameter_schema_multi.json");
    multiple["limit"]["env_var"] = json!("LOOKUP_LIMIT");
    assert_eq!(
        without_wording(SkillInfo::of::<Lookup>().parameter_schema().unwrap()),
        multiple
    );

    let judge =
        jsonschema::validator_for(&SkillInfo::of::<Forecast>().config_schema().unwrap()).unwrap();
    assert!(
        judge.is_valid(&json!({ "api_key": "k", "skip_prompt": true }))
            && !judge.is_valid(&json!({ "api_key": "k", "units": "x" }))
    );
}

#[tokio::test]
async fn a_value_comes_from_the_configuration_then_the_variable_then_the_default() {
    let limit = async |trial: Trial| {
        trial
            .start()
            .await
            .unwrap()
            .call("search", "")
            .await
            .unwrap()
            .text()
            .to_owned()
    };
    assert_eq!(
        limit(
            Trial::new("lookup")
                .var("LOOKUP_LIMIT", "5")
                .config(json!({ "limit": "7" }))
        )
        .await,
        "7"
    );
    assert_eq!(
        limit(Trial::new("lookup").var("LOOKUP_LIMIT", "5")).await,
        "5"
    );
    assert_eq!(
        limit(Trial::new("lookup").var("LOOKUP_LIMIT", "")).await,
        "3"
    );
    assert_has(
        Trial::new("lookup")
            .var("LOOKUP_LIMIT", "11")
            .start()
            .await
            .unwrap_err(),
        &["LOOKUP_LIMIT", "from 1 to 10"],
    );

    let given = Trial::new("forecast")
        .config(json!({ "api_key": "given-key", "units": "Celsius" }))
        .start()
        .await
        .unwrap();
    assert_eq!(
        given.call("show", "").await.unwrap().text(),
        "Celsius 9 [secret]"
    );
    assert_eq!(
        given.agent().skill("forecast").unwrap().config()["api_key"],
        "[secret]"
    );
    let digits = Trial::new("forecast")
        .var("WEATHER_API_KEY", "0012300")
        .start()
        .await
        .unwrap();
    assert_eq!(
        digits.call("show", "").await.unwrap().text(),
        "Fahrenheit 7 [secret]"
    );
}

#[tokio::test]
async fn all_that_is_missing_is_reported_together() {
    let builder = Agent::builder("test").environment(Environment::empty().with("NEEDY_TOKEN", ""));
    let error = builder
        .add_skill_with("needy", json!({ "pin": 123_456, "regoin": "x" }))
        .add_skill("forecast")
        .build()
        .await
        .unwrap_err();
    let expected = [
        "NEEDY_TOKEN",
        "no-such-program-anywhere",
        "Database",
        "Mailer",
        "did you mean `region`?",
        "region: missing",
        "pin: expected",
        "or set WEATHER_API_KEY",
    ];
    assert_has(&error, &expected);
    assert_lacks(error, &["123456"]);
}

#[test]
fn requirements_can_be_checked_alone() {
    assert_eq!(
        SkillInfo::of::<Needy>()
            .check_requirements(&Environment::empty())
            .unwrap_err()
            .problems()
            .len(),
        2
    );
    assert!(
        SkillInfo::of::<Forecast>()
            .check_requirements(&Environment::empty().with("WEATHER_API_KEY", "k"))
            .is_ok()
    );
    assert!(Environment::process().program("cargo").is_some());
}

#[derive(Config)]
struct Door {
    /// Opens it.
    #[config(hidden, env = "DOOR_CODE")]
    code: String,
}

/// Minds a door.
#[skill(name = "door")]
impl Door {
    /// Fails, and tells too much.
    #[tool]
    fn open(&self) -> Result<(), String> {
        Err(format!("{} was refused.", self.code))
    }
}

#[tokio::test]
async fn a_hidden_setting_s_variable_is_redacted_for_a_value_too() {
    let code = "code-of-the-door";
    let trial = Trial::new(Door { code: code.into() }).var("DOOR_CODE", code);
    let error = trial.start().await.unwrap().call("open", "").await;
    assert_eq!(error.unwrap_err().to_string(), "[secret] was refused.");
}

#[tokio::test]
async fn configuration_that_nothing_reads_is_an_error() {
    let built = || Forecast {
        units: Units::Celsius,
        api_key: "built-key".into(),
    };
    assert!(
        Trial::new(built())
            .config(json!({ "skip_prompt": true }))
            .start()
            .await
            .is_ok()
    );
    assert_has(
        Trial::new(built())
            .config(json!({ "units": "celsius" }))
            .start()
            .await
            .unwrap_err(),
        &["nothing reads", "`units`", "as a value"],
    );
    assert_has(
        Trial::new("lookup")
            .config(json!([1]))
            .start()
            .await
            .unwrap_err(),
        &["must be an object"],
    );
    assert_has(
        Trial::new("lookup")
            .config(json!({ "skip_prompt": "maybe" }))
            .start()
            .await
            .unwrap_err(),
        &["skip_prompt"],
    );
}

#[tokio::test]
async fn instances_have_signalwire_s_keys_and_their_own_tools() {
    let agent = Agent::builder("test")
        .add_skill("lookup")
        .add_skill_with("lookup", json!({ "tool_name": "faq", "limit": 9 }))
        .build()
        .await
        .unwrap();
    assert_eq!(
        tool_names(&agent.catalog()),
        ["search", "whoami", "faq", "faq_whoami"]
    );
    assert_eq!(agent.call("faq", "").await.unwrap().text(), "9");
    assert_eq!(
        agent.call("whoami", "").await.unwrap().text(),
        "lookup_lookup"
    );
    assert_eq!(
        agent.skill("lookup_faq").unwrap().namespace(),
        "skill:lookup_faq"
    );

    assert_has(
        agent.add_skill("lookup").await.unwrap_err(),
        &["`lookup_lookup`", "tool_name"],
    );
    assert_has(
        agent
            .add_skill_with("lookup", json!({ "tool_name": "whoami" }))
            .await
            .unwrap_err(),
        &["`lookup_whoami`", "`lookup_lookup`"],
    );
    assert_has(
        agent.remove_skill("lookup").await.unwrap_err(),
        &["`lookup_lookup`, `lookup_faq`"],
    );
    assert_eq!(agent.skills().len(), 2);
}

#[tokio::test]
async fn a_spec_prefixes_renames_and_narrows_tools() {
    let renamed = SkillSpec::of::<Lookup>()
        .prefix("docs")
        .rename("whoami", "who");
    let agent = Agent::builder("test")
        .add_skill(renamed)
        .add_skill(SkillSpec::new("lookup").only(["whoami"]))
        .build()
        .await
        .unwrap();
    assert_eq!(
        tool_names(&agent.catalog()),
        ["docs_search", "who", "whoami"]
    );
    assert_has(
        agent
            .add_skill(SkillSpec::new("lookup").only(["serch"]))
            .await
            .unwrap_err(),
        &["did you mean `search`?"],
    );
    assert_has(
        agent
            .add_skill(SkillSpec::new("lookup").prefix("a b"))
            .await
            .unwrap_err(),
        &["not a valid tool name"],
    );
}

#[tokio::test]
async fn the_choices_of_a_parameter_can_come_from_settings() {
    /// Puts calls through.
    #[skill(name = "switchboard", undocumented_params)]
    #[derive(Config)]
    struct Switchboard {
        desks: Vec<String>,
    }
    #[tool]
    impl Switchboard {
        #[register]
        fn register(&self, registrar: &mut skillbase::Registrar) {
            for parameter in ["to", "copy", "others"] {
                registrar.choices("connect", parameter, self.desks.clone());
            }
        }
        /// Connects, as [`Self::connect`] does.
        #[tool]
        fn connect(
            to: &str,
            copy: Option<String>,
            #[param(default)] others: Vec<String>,
        ) -> String {
            format!("{to} {copy:?} {others:?}")
        }
    }

    let with = |desks| {
        skillbase::SkillSpec::new("switchboard")
            .config(json!({ "desks": desks }))
            .prefix("p")
    };
    let agent = agent_with(with(json!(["sales", "repairs"]))).await;
    assert_eq!(
        agent.tool("p_connect").unwrap().schema()["properties"]["to"]["enum"],
        json!(["sales", "repairs"])
    );
    assert_eq!(
        said(
            &agent,
            "p_connect",
            json!({ "to": "Sales", "copy": null, "others": ["repairs"] })
        )
        .await,
        r#"sales None ["repairs"]"#
    );
    let refusal = said(
        &agent,
        "p_connect",
        json!({ "to": "a", "copy": "b", "others": ["c"] }),
    )
    .await;
    assert_has(refusal, &["- to:", "- copy:", "- others[0]:"]);
    assert_has(
        Agent::builder("test")
            .add_skill(with(json!([])))
            .build()
            .await
            .unwrap_err(),
        &["has no choices"],
    );
}

#[tokio::test]
async fn sections_keep_the_order_in_which_they_were_added() {
    let section = |title: &str| skillbase::Section::new(title).body("Text.");
    let skill = |name: &str| skillbase::Definition::new(name, "Instructs.").instructions("Text.");
    let own = move |plan: skillbase::SessionPlan| async move {
        Ok(plan
            .section(section("f"))
            .add_skill(skill("g"))
            .section(section("h")))
    };
    let builder = Agent::builder("test")
        .section(section("a"))
        .add_skill(skill("b"))
        .section(section("c"))
        .add_skill(skill("d"));
    let agent = builder
        .section(section("e"))
        .on_session(own)
        .build()
        .await
        .unwrap();
    let prompt = agent
        .session(skillbase::Caller::default())
        .catalog()
        .await
        .unwrap()
        .prompt()
        .to_string();
    assert_eq!(
        String::from_iter(prompt.lines().filter_map(|line| line.strip_prefix("## "))),
        "abcdefgh"
    );
}
