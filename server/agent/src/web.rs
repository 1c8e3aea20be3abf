//! Getting a page from the web, and reading a search engine's results.

use std::time::Duration;

use html2text::render::RichAnnotation;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use reqwest::redirect::Policy;
use serde_json::Value;
use url::Url;

use crate::Result;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_DOWNLOAD: usize = 4 << 20;
const MAX_REDIRECTS: usize = 10;
const WIDTH: usize = 120;

pub(crate) struct Page {
    url: Url,
    body: String,
    is_html: bool,
}

#[derive(Default)]
pub(crate) struct Hit {
    pub title: String,
    pub url: String,
    pub snippet: String,
}

/// A client for the site of `url`. It follows no redirect to another, which would need the gate's
/// leave and must not get the headers.
pub fn client_for(url: &Url) -> reqwest::ClientBuilder {
    let origin = url.origin();
    let same_site = Policy::custom(move |next| {
        if next.url().origin() == origin && next.previous().len() <= MAX_REDIRECTS {
            next.follow()
        } else {
            next.stop()
        }
    });
    let client = ropewalk_models::client_builder().redirect(same_site);
    if ropewalk_models::is_loopback(url) { client.no_proxy() } else { client }
}

pub(crate) async fn get(url: Url) -> Result<Page> {
    let failed = |error: reqwest::Error| {
        let cause =
            std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source()).last();
        format!("cannot reach {url}: {}", cause.unwrap_or(&error))
    };
    let client = client_for(&url).timeout(TIMEOUT).build().map_err(failed)?;
    let mut response = client.get(url.clone()).send().await.map_err(failed)?;
    let header = |name| {
        response.headers().get(name).and_then(|it| it.to_str().ok()).unwrap_or_default().to_owned()
    };
    let (status, kind, location) = (response.status(), header(CONTENT_TYPE), header(LOCATION));
    if status.is_redirection() {
        return Err(format!("{url} redirects to {location}; fetch that if you need it").into());
    } else if !status.is_success() {
        return Err(format!("{url} answered {status}").into());
    }
    let mut bytes = Vec::new();
    while let Some(chunk) =
        response.chunk().await.map_err(failed)?.filter(|_| bytes.len() < MAX_DOWNLOAD)
    {
        bytes.extend(chunk);
    }
    let body = ropewalk_workspace::text::decode(&bytes)
        .ok_or_else(|| format!("{url} is no text, but {kind}"))?;
    Ok(Page { url, body, is_html: kind.contains("html") })
}

impl Page {
    pub(crate) fn text(self) -> Result<String> {
        if !self.is_html {
            return Ok(self.body);
        }
        Ok(html2text::from_read(self.body.as_bytes(), WIDTH).map_err(|error| error.to_string())?)
    }

    /// From SearXNG's JSON, or from the links that lead away from any page of results.
    pub(crate) fn hits(&self) -> Vec<Hit> {
        if let Ok(json) = serde_json::from_str::<Value>(&self.body) {
            let hit = |it: &Value| {
                let [title, url, snippet] = ["title", "url", "content"]
                    .map(|key| it[key].as_str().unwrap_or_default().into());
                Hit { title, url, snippet }
            };
            return json["results"].as_array().into_iter().flatten().map(hit).collect();
        }
        let mut hits = Vec::<Hit>::new();
        for line in html2text::from_read_rich(self.body.as_bytes(), 10_000).unwrap_or_default() {
            let linked = line.tagged_strings().filter_map(|part| {
                let link = part.tag.iter().find_map(|tag| {
                    if let RichAnnotation::Link(it) = tag { Some(it) } else { None }
                });
                Some((self.destination(link?)?, &*part.s))
            });
            let linked: Vec<_> = linked.collect();
            for parts in linked.chunk_by(|a, b| a.0 == b.0) {
                let text =
                    parts.iter().map(|(_, text)| *text).collect::<String>().trim().to_owned();
                // A result links its title first, and often its address and snippet after that.
                match hits.iter_mut().find(|hit| hit.url == parts[0].0) {
                    Some(hit) if text.len() > hit.snippet.len() && text.contains(' ') => {
                        hit.snippet = text
                    }
                    None if !text.is_empty() => {
                        hits.push(Hit { title: text, url: parts[0].0.clone(), ..Hit::default() })
                    }
                    _ => {}
                }
            }
        }
        hits
    }

    /// Where a link really leads, unless that is the search engine itself.
    fn destination(&self, link: &str) -> Option<String> {
        let link = self.url.join(link).ok()?;
        let wrapped = link
            .query_pairs()
            .find(|(key, _)| key == "uddg")
            .and_then(|(_, it)| Url::parse(&it).ok());
        let target = wrapped.unwrap_or(link);
        let is_ours = self
            .url
            .host_str()
            .zip(target.host_str())
            .is_none_or(|(ours, theirs)| ours.ends_with(theirs));
        (!is_ours && target.scheme().starts_with("http")).then(|| target.into())
    }
}
