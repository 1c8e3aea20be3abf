//! Limits on priced models. A rate limit waits, visibly; the cost limit asks.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ropewalk_models::{Price, Request, Usage};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::config::Limits;
use crate::session::{BYTES_A_TOKEN, weight};
use crate::{Context, Result};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
/// The tokens that a reply is reckoned to have until it has come.
const LONG_REPLY: f64 = 8192.0;

/// This process's recent use of priced models.
#[derive(Default)]
pub(crate) struct Traffic {
    requests: Mutex<VecDeque<Instant>>,
    tokens: Mutex<VecDeque<(Instant, u64)>>,
    /// Held from checking the limits to booking a request, so that parallel agents take turns.
    queue: tokio::sync::Mutex<()>,
    /// What each request that is under way may cost, in US dollars.
    under_way: watch::Sender<Vec<f64>>,
    /// The most that one has cost.
    dearest: Mutex<f64>,
}

/// Holds a request's share of the cost limit until its real cost is known.
pub(crate) struct Booking<'a> {
    traffic: &'a Traffic,
    cost: f64,
}

impl Drop for Booking<'_> {
    fn drop(&mut self) {
        self.traffic.under_way.send_modify(|costs| {
            costs.iter().position(|cost| *cost == self.cost).map(|at| costs.swap_remove(at));
        });
    }
}

impl Traffic {
    pub(crate) fn count(&self, usage: &Usage) {
        if let Some(cost) = usage.cost {
            let mut dearest = self.dearest.lock().unwrap();
            *dearest = dearest.max(cost);
            self.tokens.lock().unwrap().push_back((Instant::now(), usage.input + usage.output));
        }
    }

    fn book(&self, request: &Request, price: Option<&Price>) -> Booking<'_> {
        let bytes = request.system.len() + request.messages.iter().map(weight).sum::<usize>();
        let tokens = (bytes / BYTES_A_TOKEN) as f64;
        let reckoned = price.map_or(0.0, |it| (tokens * it.input + LONG_REPLY * it.output) / 1e6);
        let cost = reckoned.max(*self.dearest.lock().unwrap());
        self.requests.lock().unwrap().push_back(Instant::now());
        self.under_way.send_modify(|costs| costs.push(cost));
        Booking { traffic: self, cost }
    }

    /// The requests of the last minute, and the tokens of the last hour.
    pub(crate) fn recent(&self) -> (usize, u64) {
        let (mut requests, mut tokens) =
            (self.requests.lock().unwrap(), self.tokens.lock().unwrap());
        requests.retain(|at| at.elapsed() < HOUR);
        tokens.retain(|(at, _)| at.elapsed() < HOUR);
        (
            requests.iter().filter(|at| at.elapsed() < MINUTE).count(),
            tokens.iter().map(|(_, count)| count).sum(),
        )
    }

    /// When the next request may go, and the setting that says so.
    fn next_slot(&self, limits: &Limits) -> Option<(Instant, &'static str)> {
        let (_, mut used) = self.recent();
        let (requests, tokens) = (self.requests.lock().unwrap(), self.tokens.lock().unwrap());
        let by_requests = limits
            .requests_per_minute
            .and_then(|most| requests.iter().rev().nth(most.get() as usize - 1));
        let must_lapse = tokens.iter().take_while(|(_, count)| {
            let is_over = limits.tokens_per_hour.is_some_and(|most| used >= most.get());
            used -= count;
            is_over
        });
        let slots = [
            must_lapse.last().map(|&(at, _)| (at + HOUR, "tokens_per_hour")),
            by_requests.map(|&at| (at + MINUTE, "requests_per_minute")),
            requests.back().map(|&at| (at + limits.cooldown.0, "cooldown")),
        ];
        slots.into_iter().flatten().max().filter(|(at, _)| *at > Instant::now())
    }
}

impl Context {
    /// The most that this session may cost before the user is asked.
    pub(crate) fn budget(&self) -> Option<f64> {
        self.turn.account.state().budget.or(self.agent.settings().config.limits.session_cost)
    }

    /// Returns once `request` may be sent.
    pub(crate) async fn keep_limits(
        &self,
        request: &Request<'_>,
        price: Option<&Price>,
    ) -> Result<Booking<'_>> {
        let (traffic, limits) = (&self.agent.traffic, self.agent.settings().config.limits.clone());
        let spent = || self.turn.account.state().cost.unwrap_or(0.0);
        // Near the limit requests go one by one, so that no more than one can overshoot it.
        let has_room = |under_way: &Vec<f64>| {
            let most = spent() + under_way.iter().sum::<f64>();
            under_way.is_empty() || self.budget().is_none_or(|budget| most < budget)
        };
        let our_turn = async {
            let turn = traffic.queue.lock().await;
            traffic.under_way.subscribe().wait_for(has_room).await.ok();
            Ok(turn)
        };
        let _turn = self.unless_cancelled(our_turn).await?;
        let cost = spent();
        if let Some(budget) = self.budget().filter(|&budget| cost >= budget) {
            let more = budget.min(limits.session_cost.unwrap_or(budget)).max(0.01);
            let title = format!("This session has cost ${cost:.2}, and its limit is ${budget:.2}");
            if self.turn.out_of_money.load(Ordering::Relaxed)
                || !self.confirm(title, "", &format!("Allow ${more:.2} more"), "Stop").await?
            {
                self.turn.out_of_money.store(true, Ordering::Relaxed);
                return Err(format!(
                    "stopped at the cost limit of ${budget:.2}; /budget raises it"
                )
                .into());
            }
            self.turn.account.change(|state| state.budget = Some(cost + more))?;
        }
        while let Some((slot, setting)) = traffic.next_slot(&limits) {
            let wait = slot - Instant::now();
            self.agent
                .events
                .info(format!("Waiting {:.1} s for `limits.{setting}`.", wait.as_secs_f32()));
            self.sleep(wait).await?;
        }
        Ok(traffic.book(request, price))
    }
}
