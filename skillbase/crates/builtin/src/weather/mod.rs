mod place;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use skillbase::prelude::*;

use self::place::{Place, Places};
use super::fetch::Service;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Units {
    Celsius,
    Fahrenheit,
}

#[derive(Config)]
struct Weather {
    /// The scale for calls that name none. Wind is in km/h with Celsius, and in mph with Fahrenheit.
    #[config(default = Units::Celsius)]
    units: Units,
    /// A key for Open-Meteo's paid API. With it, the two addresses below default to those for customers.
    #[config(env = "OPEN_METEO_API_KEY")]
    api_key: Option<Secret>,
    /// Where the forecast API is.
    #[config(default = "https://api.open-meteo.com", pattern = "^https?://")]
    base_url: String,
    /// Where the geocoding API is.
    #[config(
        default = "https://geocoding-api.open-meteo.com",
        pattern = "^https?://"
    )]
    geocoding_url: String,
    /// How many seconds each request may take.
    #[config(default = 10, min = 0.1, max = 60)]
    timeout: f64,
}

#[derive(Deserialize)]
struct Forecast {
    current: Current,
}

#[derive(Deserialize)]
struct Current {
    temperature_2m: f64,
    weather_code: Option<u8>,
    wind_speed_10m: Option<f64>,
}

/// Tells the weather anywhere, from Open-Meteo.
///
/// Name the place back to the user, since many towns share a name.
#[skill(name = "weather", hints = ["weather", "temperature", "forecast"])]
impl Weather {
    /// The weather at a place right now.
    #[tool(read_only, open_world)]
    async fn get_weather(
        &self,
        /// A town or postal code, then optionally a comma and its region or country in full.
        #[param(min_len = 2, max_len = 200)]
        location: &str,
        /// The scale, if the user wants a particular one.
        units: Option<Units>,
        /// The language that the location is written in, such as de, if it is not English.
        #[param(pattern = "^[a-z]{2}$")]
        language: Option<&str>,
    ) -> Result<String, ToolError> {
        let place = self.find(location, language).await?;
        let (scale, degrees, speed, per_hour) = match units.unwrap_or(self.units) {
            Units::Celsius => ("celsius", "°C", "kmh", "km/h"),
            Units::Fahrenheit => ("fahrenheit", "°F", "mph", "mph"),
        };
        let (latitude, longitude) = (place.latitude.to_string(), place.longitude.to_string());
        let query = [
            ("latitude", &*latitude),
            ("longitude", &*longitude),
            ("current", "temperature_2m,weather_code,wind_speed_10m"),
            ("temperature_unit", scale),
            ("wind_speed_unit", speed),
        ];
        let Forecast { current } = self.ask(&self.base_url, "/v1/forecast", &query).await?;
        // Adding zero turns the -0 that rounding can give into 0.
        let facts = [
            Some(format!(
                "{} {degrees}",
                current.temperature_2m.round() + 0.0
            )),
            current.weather_code.and_then(sky).map(Into::into),
            current
                .wind_speed_10m
                .map(|wind| format!("wind {wind:.0} {per_hour}")),
        ];
        Ok(format!(
            "In {}: {}.",
            place.title(),
            facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        ))
    }

    /// The API matches names alone, so what follows a comma chooses among its results.
    async fn find(&self, location: &str, language: Option<&str>) -> Result<Place, ToolError> {
        let (name, regions) = location.split_once(',').unwrap_or((location, ""));
        let query = [
            ("name", name.trim()),
            ("count", "100"),
            ("language", language.unwrap_or("en")),
        ];
        let places: Places = self.ask(&self.geocoding_url, "/v1/search", &query).await?;
        places.choose(name.trim(), regions).map_err(ToolError::new)
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        base_url: &str,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<T, ToolError> {
        let service = Service::new("The weather service", self.timeout);
        let request = match &self.api_key {
            Some(key) => service
                .get(&for_customers(base_url), path, query)?
                .header("X-Api-Key", key.expose().trim()),
            None => service.get(base_url, path, query)?,
        };
        service.json(request).await
    }
}

/// Open-Meteo takes a key only at addresses of their own.
fn for_customers(base_url: &str) -> String {
    match base_url.strip_prefix("https://") {
        Some(host @ ("api.open-meteo.com" | "geocoding-api.open-meteo.com")) => {
            format!("https://customer-{host}")
        }
        _ => base_url.into(),
    }
}

/// A WMO weather code in words.
fn sky(code: u8) -> Option<&'static str> {
    Some(match code {
        0 => "clear",
        1 => "mainly clear",
        2 => "partly cloudy",
        3 => "overcast",
        45 | 48 => "fog",
        51..=55 => "drizzle",
        56 | 57 => "freezing drizzle",
        61 | 63 => "rain",
        65 => "heavy rain",
        66 | 67 => "freezing rain",
        71..=77 => "snow",
        80..=82 => "showers",
        85 | 86 => "snow showers",
        95 => "thunderstorms",
        96..=99 => "thunderstorms with hail",
        _ => return None,
    })
}
