//! What skills add to a start.

use ropewalk_harness::prelude::*;

use crate::{ms, percentile, report, time};

/// A whole `ropewalk prompt` with one reply. The cases take turns, so that they share any noise.
pub fn start_up() {
    let cases = [
        "no skills",
        "100 skills in the home",
        "100 skills in a trusted project",
        "100 skills in the home and 5 extensions",
        "100 skills in a trusted project and 5 extensions",
    ];
    let projects = cases.map(|_| Project::with_model(&[], ScriptedModel::answering(|_| done())));
    for at in 0..100 {
        let description =
            format!("Carries out procedure {at}. Use it when a task needs that one. ");
        let body = "1. Do the next step, and check what came of it.\n".repeat(100);
        let text = format!("---\nname: s{at}\ndescription: {}\n---\n{body}", description.repeat(3));
        for project in [&projects[1], &projects[3]] {
            project.write(project.home.join(format!("skills/s{at}/SKILL.md")), &text);
        }
        for project in [&projects[2], &projects[4]] {
            project.write(format!(".agents/skills/s{at}/SKILL.md"), &text);
        }
    }
    projects[3..].iter().for_each(crate::lua::extend);
    for project in [&projects[2], &projects[4]] {
        project.run(&["trust"]).ok();
    }
    let round = |_| projects.each_ref().map(|it| time(|| it.turn("fix the parser").ok()));
    let rounds: Vec<_> = (0..=50).map(round).skip(1).collect();
    for (at, case) in cases.iter().enumerate() {
        let median = percentile(rounds.iter().map(|round| round[at]).collect(), 50);
        report(&format!("One-shot prompt, {case}"), ms(median));
    }
}
