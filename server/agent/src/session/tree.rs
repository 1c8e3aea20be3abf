//! The points in a session's tree that the user can go back to.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Session, State, new_id};
use crate::Result;

/// An entry, without its content.
pub(crate) struct Knot {
    pub id: i64,
    pub parent: Option<i64>,
    /// `user`, `checkpoint` or `start`, where it is one of those.
    pub kind: Option<String>,
    /// The start of a message, or a checkpoint's label.
    pub label: String,
}

/// One message of the user's, with all that followed it up to the next.
pub(crate) struct Exchange {
    pub label: String,
    /// Its last entry.
    pub end: i64,
    /// How many forks lie above it.
    pub depth: usize,
    pub is_current: bool,
}

impl Session {
    pub(crate) fn knots(&self, kind: &str) -> Result<Vec<Knot>> {
        Ok(self
            .store
            .knots(&self.id)?
            .into_iter()
            .filter(|knot| knot.kind.as_deref() == Some(kind))
            .collect())
    }

    /// Each branch whole, before the next.
    pub(crate) fn exchanges(&self) -> Result<Vec<Exchange>> {
        let (head, mut exchanges) = (self.store.head(&self.id)?, Vec::<Exchange>::new());
        // The exchange that each entry belongs to, and those that follow each exchange.
        let (mut owners, mut followers) =
            (HashMap::new(), HashMap::<Option<usize>, Vec<usize>>::new());
        for Knot { id, parent, kind, label } in self.store.knots(&self.id)? {
            let mut owner = parent.and_then(|parent| owners.get(&parent).copied().flatten());
            if kind.as_deref() == Some("user") {
                followers.entry(owner).or_default().push(exchanges.len());
                owner = Some(exchanges.len());
                exchanges.push(Exchange { label, end: id, depth: 0, is_current: false });
            }
            if let Some(exchange) = owner.map(|index| &mut exchanges[index]) {
                exchange.end = id;
                exchange.is_current |= head == Some(id);
            }
            owners.insert(id, owner);
        }
        let (mut exchanges, mut ordered): (Vec<_>, _) =
            (exchanges.into_iter().map(Some).collect(), Vec::new());
        let mut pending = vec![(None, 0)];
        while let Some((index, depth)) = pending.pop() {
            ordered.extend(
                index
                    .and_then(|index: usize| exchanges[index].take())
                    .map(|it| Exchange { depth, ..it }),
            );
            let next = followers.remove(&index).unwrap_or_default();
            pending.extend(
                next.iter().rev().map(|&it| (Some(it), depth + usize::from(next.len() > 1))),
            );
        }
        Ok(ordered)
    }

    /// The last message of the user's on the current path.
    pub(crate) fn last_message(&self) -> Result<Option<Knot>> {
        let mut wanted = self.store.head(&self.id)?;
        let on_path = self.store.knots(&self.id)?.into_iter().rev().filter(|knot| {
            let is_next = wanted == Some(knot.id);
            wanted = if is_next { knot.parent } else { wanted };
            is_next
        });
        Ok(on_path.into_iter().find(|knot| knot.kind.as_deref() == Some("user")))
    }

    /// Makes the path that ends at `head` the current one. Nothing is deleted.
    pub(crate) async fn go_to(&self, head: Option<i64>) -> Result<()> {
        let _lease = self.store.lease(&self.id).await?;
        self.seen.forget_texts();
        self.store.set_head(&self.id, head)
    }

    pub(crate) fn entry(&self, id: i64) -> Result<super::Entry> {
        self.store.entry(id)
    }

    /// A new session with the current path, under the same mode, specialist and cost limit.
    pub(crate) fn fork(&self, name: Option<String>) -> Result<Arc<Self>> {
        let State { agent, mode, budget, .. } = self.state();
        let state = State { name, agent, mode, budget, ..State::default() };
        let copy = Self::with(self.store.clone(), new_id(), self.folder.clone(), state);
        self.store.append(&copy, None, &self.store.path(&self.id, None, false)?)?;
        Ok(copy)
    }
}
