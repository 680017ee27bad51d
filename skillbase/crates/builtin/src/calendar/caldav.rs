//! The requests of CalDAV (RFC 4791) that the skill makes. No user's text goes into their XML or their URLs.

use std::collections::HashSet;

use futures_util::future::try_join;
use jiff::SignedDuration;
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use roxmltree::Document;
use skillbase::{Secret, ToolError};
use tokio::sync::OnceCell;

use super::super::fetch::Service;
use super::occurrences::Period;
use super::times::in_utc;

const DAV: &str = "DAV:";
const CALDAV: &str = "urn:ietf:params:xml:ns:caldav";
const MAX_REPLY_BYTES: usize = 32 << 20;
/// A server reads dates, and times with no zone, in a zone of its own, which is within this of any other.
const MARGIN: SignedDuration = SignedDuration::from_hours(26);

/// One calendar on a server.
pub(super) struct Collection {
    service: Service,
    url: Url,
    login: Option<(String, Secret)>,
    is_calendar: OnceCell<()>,
}

/// An event or a series, as it is stored.
pub(super) struct Object {
    pub(super) url: Url,
    /// The server changes this tag with each edit.
    pub(super) etag: String,
    pub(super) text: String,
    /// Whether the server itself finds it in the period that was asked for.
    pub(super) is_matched: bool,
}

impl Collection {
    pub(super) fn new(
        url: &str,
        login: Option<(String, Secret)>,
        timeout_seconds: f64,
    ) -> Result<Self, String> {
        let url = Url::parse(&format!("{}/", url.trim().trim_end_matches('/')))
            .map_err(|error| format!("`url` is not a URL: {error}"))?;
        if url.password().is_some() {
            return Err(
                "`url` has a password in it; put that in `password`, where it is kept secret"
                    .into(),
            );
        }
        let mut service = Service::new("The calendar", timeout_seconds);
        service.max_reply_bytes = MAX_REPLY_BYTES;
        service.advice = "(`url` must be that of one calendar, not of the server or the account.)";
        Ok(Self {
            service,
            url,
            login,
            is_calendar: OnceCell::new(),
        })
    }

    pub(super) fn url_of(&self, uid: &str) -> Result<Url, ToolError> {
        Ok(self.url.join(&format!("{uid}.ics"))?)
    }

    /// The objects that may have an occurrence in `period`.
    pub(super) async fn objects(&self, period: &Period) -> Result<Vec<Object>, ToolError> {
        self.is_calendar
            .get_or_try_init(|| self.check_kind())
            .await?;
        let (start, end) = (
            in_utc(period.start.checked_sub(MARGIN)?),
            in_utc(period.end.checked_add(MARGIN)?),
        );
        let in_period = self.query(format!(r#"<time-range start="{start}" end="{end}"/>"#));
        // A server gives up on a series after some thousands of occurrences, and then leaves it out of every later period.
        let repeating = self.query(r#"<prop-filter name="RRULE"/>"#.to_owned());
        let (mut objects, series) = try_join(in_period, repeating).await?;
        let matched: HashSet<Url> = objects.iter().map(|object| object.url.clone()).collect();
        let others = series.into_iter().filter(|one| !matched.contains(&one.url));
        objects.extend(others.map(|one| Object {
            is_matched: false,
            ..one
        }));
        Ok(objects)
    }

    /// The objects that have an event which passes `filter`.
    async fn query(&self, filter: String) -> Result<Vec<Object>, ToolError> {
        let query = format!(
            r#"<?xml version="1.0" encoding="utf-8"?>
<calendar-query xmlns="{CALDAV}" xmlns:d="{DAV}">
  <d:prop><d:getetag/><calendar-data/></d:prop>
  <filter><comp-filter name="VCALENDAR"><comp-filter name="VEVENT">{filter}</comp-filter></comp-filter></filter>
</calendar-query>"#
        );
        let objects = self.read_objects(&self.ask("REPORT", 1, query).await?);
        objects.map_err(|reason| {
            self.service
                .for_good("sent something that cannot be read")
                .with_detail(reason)
        })
    }

    /// An account or a folder answers a query too, and would look like a calendar with nothing in it.
    async fn check_kind(&self) -> Result<(), ToolError> {
        let query = format!(r#"<propfind xmlns="{DAV}"><prop><resourcetype/></prop></propfind>"#);
        match Document::parse(&self.ask("PROPFIND", 0, query).await?) {
            Ok(reply)
                if reply
                    .descendants()
                    .any(|node| node.has_tag_name((CALDAV, "calendar"))) =>
            {
                Ok(())
            }
            _ => Err(self
                .service
                .for_good("is not at the address that is set")
                .with_detail(self.service.advice)),
        }
    }

    async fn ask(&self, method: &str, depth: u16, query: String) -> Result<String, ToolError> {
        let request = self
            .request(method.parse()?, &self.url)?
            .header("Depth", depth);
        let request = request
            .header("Content-Type", "application/xml; charset=utf-8")
            .body(query);
        let (_, body) = self.service.send(request, &[]).await?;
        Ok(String::from_utf8_lossy(&body).into_owned())
    }

    /// Anything short of the whole list is an error, since a missing event would look like free time.
    fn read_objects(&self, xml: &str) -> Result<Vec<Object>, String> {
        let document = Document::parse(xml).map_err(|error| error.to_string())?;
        if !document.root_element().has_tag_name((DAV, "multistatus")) {
            return Err("the reply is not CalDAV's".into());
        }
        let mut objects = Vec::new();
        for response in document
            .root_element()
            .children()
            .filter(|node| node.has_tag_name((DAV, "response")))
        {
            let text = |name| {
                response
                    .descendants()
                    .filter(|node| node.has_tag_name(name))
                    .find_map(|node| node.text())
            };
            let href = text((DAV, "href")).unwrap_or_default().trim();
            // The password goes to this server alone, whatever host it knows itself by.
            let mut url = self.url.clone();
            url.set_path(
                self.url
                    .join(href)
                    .map_err(|error| error.to_string())?
                    .path(),
            );
            let status = text((DAV, "status")).unwrap_or_default();
            match (text((DAV, "getetag")), text((CALDAV, "calendar-data"))) {
                (Some(etag), Some(data)) => objects.push(Object {
                    url,
                    etag: etag.trim().into(),
                    text: data.into(),
                    is_matched: true,
                }),
                // Some servers list the calendar itself.
                _ if url.path().trim_end_matches('/') == self.url.path().trim_end_matches('/')
                    && !status.contains(" 507") => {}
                _ => return Err(format!("{href} has no data or no ETag: {status}")),
            }
        }
        Ok(objects)
    }

    /// Stores an object if the one there has `etag`, or with no `etag` if there is none. It tells whether it did.
    pub(super) async fn put(
        &self,
        url: &Url,
        etag: Option<&str>,
        text: String,
    ) -> Result<bool, ToolError> {
        let request = self
            .request(Method::PUT, url)?
            .header("Content-Type", "text/calendar; charset=utf-8")
            .body(text);
        self.change(match etag {
            Some(etag) => request.header("If-Match", etag),
            None => request.header("If-None-Match", "*"),
        })
        .await
    }

    /// Deletes an object if it has not changed, and tells whether it did. Where that is forbidden, it becomes `cancelled`.
    ///
    /// Nextcloud before July 2026 forbids it while its trash has an object of the same name, as after an earlier cancellation.
    pub(super) async fn delete(
        &self,
        object: &Object,
        cancelled: String,
    ) -> Result<bool, ToolError> {
        let request = self
            .request(Method::DELETE, &object.url)?
            .header("If-Match", &object.etag);
        let expected = [
            StatusCode::PRECONDITION_FAILED,
            StatusCode::NOT_FOUND,
            StatusCode::FORBIDDEN,
        ];
        match self.service.send(request, &expected).await? {
            (StatusCode::FORBIDDEN, _) => {
                self.put(&object.url, Some(&object.etag), cancelled).await
            }
            (status, _) => Ok(status.is_success()),
        }
    }

    async fn change(&self, request: RequestBuilder) -> Result<bool, ToolError> {
        let (status, _) = self
            .service
            .send(
                request,
                &[StatusCode::PRECONDITION_FAILED, StatusCode::NOT_FOUND],
            )
            .await?;
        Ok(status.is_success())
    }

    fn request(&self, method: Method, url: &Url) -> Result<RequestBuilder, ToolError> {
        let request = self.service.request(method, url.clone())?;
        Ok(match &self.login {
            Some((user, password)) => request.basic_auth(user, Some(password.expose())),
            None => request,
        })
    }
}
