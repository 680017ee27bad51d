//! A skill with a key, units and hints, that calls WeatherAPI.com.
//!
//! ```text
//! WEATHER_API_KEY=... cargo run -p examples --features http --bin weather -- call get_weather --location Oslo
//! ```

use std::process::ExitCode;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::prelude::*;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Units {
    Celsius,
    Fahrenheit,
}

#[derive(Config)]
struct Weather {
    /// Scale for temperatures.
    #[config(default = Units::Fahrenheit)]
    units: Units,
    /// Key for the service.
    #[config(env = "WEATHER_API_KEY")]
    api_key: Secret,
    /// Where the service is.
    #[config(default = "https://api.weatherapi.com")]
    base_url: String,
    #[config(skip)]
    client: reqwest::Client,
}

#[derive(Serialize, JsonSchema)]
struct Conditions {
    place: String,
    sky: String,
    temperature: f64,
    units: Units,
}

/// Tells the weather anywhere.
///
/// Name the place back to the user, since many towns share a name.
#[skill(name = "weather", env = ["WEATHER_API_KEY"], hints = ["weather", "temperature"])]
impl Weather {
    /// Conditions at a place right now.
    #[tool(read_only, open_world)]
    async fn get_weather(
        &self,
        /// City or postal code.
        #[param(min_len = 1)]
        location: &str,
    ) -> Result<Conditions, ToolError> {
        let request = self
            .client
            .get(format!("{}/v1/current.json", self.base_url))
            .timeout(Duration::from_secs(10));
        let response = request
            .query(&[("key", self.api_key.expose()), ("q", location)])
            .send()
            .await?;
        if response.status() == reqwest::StatusCode::BAD_REQUEST {
            return Err(ToolError::new(format!(
                "No place matches \"{location}\". Ask for a larger town nearby."
            )));
        }
        // Any other failure reaches the model as a generic line, and the log without the key.
        let Report { location, current } = response.error_for_status()?.json().await?;
        Ok(Conditions {
            place: format!("{}, {}", location.name, location.country),
            sky: current.condition.text,
            temperature: match self.units {
                Units::Celsius => current.temp_c,
                Units::Fahrenheit => current.temp_f,
            },
            units: self.units,
        })
    }
}

#[derive(Deserialize)]
struct Report {
    location: Place,
    current: Current,
}

#[derive(Deserialize)]
struct Place {
    name: String,
    country: String,
}

#[derive(Deserialize)]
struct Current {
    temp_c: f64,
    temp_f: f64,
    condition: Sky,
}

#[derive(Deserialize)]
struct Sky {
    text: String,
}

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("weather-agent")
        .prompt("You answer questions about the weather.")
        .add_skill_with("weather", json!({ "units": "celsius" }))
        .run()
        .await
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use axum::extract::Query;
    use axum::http::StatusCode;
    use skillbase::testing::Trial;

    use super::*;

    async fn stand_in(Query(query): Query<HashMap<String, String>>) -> (StatusCode, String) {
        let current = json!({ "temp_c": 20.0, "temp_f": 68.0, "condition": { "text": "Sunny" } });
        match (query["key"].as_str(), query["q"].as_str()) {
            ("right key", "São Paulo & co") => (
                StatusCode::OK,
                json!({ "location": { "name": "São Paulo", "country": "Brazil" }, "current": current })
                    .to_string(),
            ),
            ("right key", _) => (StatusCode::BAD_REQUEST, json!({ "error": { "code": 1006 } }).to_string()),
            _ => (StatusCode::UNAUTHORIZED, json!({ "error": { "code": 2006 } }).to_string()),
        }
    }

    #[tokio::test]
    async fn it_reports_the_place_that_matched_and_keeps_the_key_out_of_failures() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = json!({ "base_url": format!("http://{}", listener.local_addr().unwrap()) });
        tokio::spawn(
            axum::serve(
                listener,
                axum::Router::new().route("/v1/current.json", axum::routing::get(stand_in)),
            )
            .into_future(),
        );
        let ask = async |key: &str, location: &str| {
            let session = Trial::new("weather")
                .config(config.clone())
                .var("WEATHER_API_KEY", key)
                .start()
                .await
                .unwrap();
            session
                .call("get_weather", json!({ "location": location }).to_string())
                .await
        };

        let sunny = json!({ "place": "São Paulo, Brazil", "sky": "Sunny", "temperature": 68.0, "units": "fahrenheit" });
        assert_eq!(
            ask("right key", "São Paulo & co").await.unwrap().data(),
            Some(sunny)
        );
        assert!(
            ask("right key", "Nowhere")
                .await
                .unwrap_err()
                .to_string()
                .starts_with("No place matches")
        );
        assert_eq!(
            ask("wrong key", "Oslo").await.unwrap_err().to_string(),
            "The tool failed because of an internal error."
        );
    }
}
