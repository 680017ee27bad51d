use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillbase::prelude::*;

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
struct Places {
    /// Left out when nothing matches.
    #[serde(default)]
    results: Vec<Place>,
}

#[derive(Deserialize)]
struct Place {
    name: String,
    latitude: f64,
    longitude: f64,
    admin1: Option<String>,
    country: Option<String>,
    country_code: Option<String>,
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
    ) -> Result<String, ToolError> {
        let place = self.find(location).await?;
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
        let service = self.service(&self.base_url);
        let Forecast { current } = service.json(service.get("/v1/forecast", &query)?).await?;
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

    fn service<'a>(&self, base_url: &'a str) -> Service<'a> {
        Service {
            name: "The weather service",
            base_url,
            timeout_seconds: self.timeout,
        }
    }

    /// The API matches names alone, so what follows a comma chooses among its results.
    async fn find(&self, location: &str) -> Result<Place, ToolError> {
        let mut parts = location.split(',').map(str::trim);
        let (name, regions) = (
            parts.next().unwrap_or_default(),
            parts.map(str::to_lowercase).collect::<Vec<_>>(),
        );
        let service = self.service(&self.geocoding_url);
        let Places { results } = service
            .json(service.get("/v1/search", &[("name", name), ("count", "20")])?)
            .await?;
        let agreement = |place: &Place| {
            let own = [&place.admin1, &place.country, &place.country_code]
                .into_iter()
                .flatten();
            own.filter(|part| regions.contains(&part.to_lowercase()))
                .count()
        };
        let best = results.into_iter().rev().max_by_key(agreement);
        best.ok_or_else(|| {
            ToolError::new(format!(
                "No place is called \"{name}\". Check the spelling, or try a larger town nearby."
            ))
        })
    }
}

impl Place {
    fn title(&self) -> String {
        let mut parts: Vec<&str> = [
            Some(&self.name),
            self.admin1.as_ref(),
            self.country.as_ref(),
        ]
        .into_iter()
        .flatten()
        .map(|part| &**part)
        .collect();
        parts.dedup();
        parts.join(", ")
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
