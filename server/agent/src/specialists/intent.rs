//! Tells work from small talk, by naive Bayes over the words of the two files in `examples/`.

use super::terms;

/// Sorted records of a term, and the log of how much likelier it is in work than in small talk.
static LEANINGS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/leanings"));

/// What the best specialist's score counts for beside those.
const FIT: f32 = 1.5;
/// The evidence that a message needs, and the most that is asked for each of its words.
const ENOUGH: f32 = 8.25;
const FROM_ONE_WORD: f32 = 4.0;

/// `best` is the score of the specialist that fits `text` best.
pub(super) fn is_work(text: &str, best: f32) -> bool {
    let (records, words) = (LEANINGS.as_chunks::<8>().0, terms::vocabulary(text));
    let leaning = |word: &terms::Term| {
        let at = records.binary_search_by(|it| it[..4].cmp(&word.to_be_bytes())).ok()?;
        Some(f32::from_be_bytes(*records[at].last_chunk()?))
    };
    let evidence = words.iter().filter_map(leaning).sum::<f32>() + FIT * best;
    evidence >= ENOUGH.min(FROM_ONE_WORD * words.len() as f32)
}
