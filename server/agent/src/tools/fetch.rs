//! `fetch`: a web page as text.

use std::sync::Arc;

use serde::Deserialize;
use url::Url;

use super::arguments::object;
use super::{Call, Output, Plan, Tool, Work};
use crate::gate::Subject;
use crate::{Context, Result, web};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    url: String,
}

pub(super) fn tool() -> Tool {
    Tool::new(
        "fetch",
        "Get a web page as text.",
        object(&[("url", "string".into())]),
        |Arguments { url }| {
            let address =
                Url::parse(&url).ok().filter(|it| ["http", "https"].contains(&it.scheme()));
            let address = address.ok_or("`url` must start with http:// or https://")?;
            let subject = Subject::Address(address.clone());
            let call: Call = Box::new(|cx, _permit| Box::pin(fetch(cx, address)));
            Ok(Plan { summary: url, work: Work::Call { subject, call } })
        },
    )
}

async fn fetch(cx: Arc<Context>, url: Url) -> Result<Output> {
    let page = web::get(url).await?;
    Ok(cx.fit(cx.blocking(|_| page.text()).await?).into())
}
