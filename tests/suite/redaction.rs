//! Secrets and private details in errors.

use skillbase::prelude::*;

use crate::support::*;

struct Safe {
    pin: Secret,
    key: Secret,
}

/// Fails in revealing ways.
#[skill(name = "safe", undocumented_params)]
impl Safe {
    /// Quotes its argument.
    #[tool]
    fn quote(text: &str) -> Result<(), String> {
        Err(format!("Nothing is filed under {text}."))
    }

    /// Quotes its own secrets.
    #[tool]
    fn spill(&self) -> Result<(), String> {
        Err(format!("{} {}", self.pin.expose(), self.key.expose()))
    }

    /// Passes a private error on in a box.
    #[tool]
    fn boxed() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        Err(ToolError::internal("the table `staff` is locked"))?
    }
}

const PIN: &str = "860214";
const KEY: &str = "a-key-of-some-length";

async fn safe() -> Agent {
    agent_with(Safe {
        pin: Secret::new(PIN),
        key: Secret::new(KEY),
    })
    .await
}

#[tokio::test]
async fn an_error_never_confirms_a_guess_at_a_short_secret() {
    let agent = safe().await;
    let errors = async |guess: &str| {
        let escaped = format!(r#"{{"text": "\u0038{}"}}"#, &guess[1..]);
        let calls = [
            ("quote", json!({ "text": guess }).to_string()),
            ("quote", format!(r#"{{"text": {guess}}}"#)),
            ("quote", escaped),
            ("quote", json!({ "text": [guess] }).to_string()),
            (guess, String::new()),
        ];
        let mut errors = Vec::new();
        for (tool, arguments) in calls {
            errors.push(
                agent
                    .call(tool, arguments)
                    .await
                    .unwrap_err()
                    .to_string()
                    .replace(guess, "GUESS"),
            );
        }
        errors
    };
    assert_eq!(errors(PIN).await, errors("860215").await);
}

#[tokio::test]
async fn other_secrets_are_redacted_wherever_they_came_from() {
    let agent = safe().await;
    assert_eq!(
        agent.call("spill", "").await.unwrap_err().to_string(),
        "[secret] [secret]"
    );
    let long = agent
        .call("quote", json!({ "text": KEY }).to_string())
        .await
        .unwrap_err();
    assert_eq!(long.to_string(), "Nothing is filed under [secret].");
}

#[tokio::test]
async fn a_private_error_stays_private_in_a_box() {
    let (logs, _guard) = Events::of_logs();
    assert_lacks(
        safe().await.call("boxed", "").await.unwrap_err(),
        &["staff"],
    );
    assert_has(logs.take().concat(), &["the table `staff` is locked"]);
}
