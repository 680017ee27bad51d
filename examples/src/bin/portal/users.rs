//! The application's own sign-in, which knows nothing of skillbase.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct User(pub String);

/// Each user, by their token.
#[derive(Clone)]
pub struct Users(Arc<HashMap<String, User>>);

impl Users {
    pub fn from_environment() -> Result<Self, &'static str> {
        let listed = std::env::var("PORTAL_USERS")
            .map_err(|_| "set PORTAL_USERS to name=token,name=token")?;
        let pairs = listed.split(',').filter_map(|pair| pair.split_once('='));
        Ok(Self(Arc::new(
            pairs
                .map(|(name, token)| (token.to_owned(), User(name.to_owned())))
                .collect(),
        )))
    }
}

pub async fn sign_in(
    State(users): State<Users>,
    mut request: Request,
    next: Next,
) -> Result<Response, StatusCode> {
    let token = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    let user = token
        .and_then(|token| users.0.get(token))
        .ok_or(StatusCode::UNAUTHORIZED)?
        .clone();
    request.extensions_mut().insert(user);
    Ok(next.run(request).await)
}
