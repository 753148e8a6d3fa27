//! A repository's source changes in the order they reached its main line.

use std::ops::Range;

use anyhow::{Context, Result};
use byline_engine::{
    git::{Commit, Edit, ObjectId},
    project::Project,
    snapshot::Snapshot,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// The share of the source changes that the first profile knows.
const KNOWN: f64 = 0.8;

pub struct Timeline {
    /// Oldest first, with the edits to source files.
    pub commits: Vec<(Commit, Vec<Edit>)>,
    /// The later commits. Each stretch is judged against a base that none of it had reached.
    pub stretches: Vec<(ObjectId, Range<usize>)>,
}

impl Timeline {
    pub fn new(project: &Project, tip: &ObjectId, refresh: usize) -> Result<Self> {
        let repository = project.repository().context("not a repository")?;
        let scope = project.scope(&Snapshot::Commit(tip.clone()))?;
        let log = repository.log(&[tip.as_str()], usize::MAX)?;
        let edits = match project.index().get("edits", tip.as_str()) {
            Some(edits) => edits,
            None => {
                let mut edits = repository.edits(&log.iter().map(|commit| &commit.id).collect::<Vec<_>>())?;
                edits.iter_mut().for_each(|edits| edits.retain(|edit| scope.admits(&edit.path).is_ok()));
                project.index().put("edits", [(tip.to_string(), &edits)]);
                edits
            }
        };
        let source = log.into_iter().zip(edits).filter(|(_, edits): &(Commit, Vec<Edit>)| !edits.is_empty());
        let mut source: FxHashMap<String, _> = source.map(|entry| (entry.0.id.to_string(), entry)).collect();

        let graph = String::from_utf8(repository.run(&["rev-list", "--parents", tip.as_str()])?)?;
        let first_later = (source.len() as f64 * KNOWN) as usize;
        let mut timeline = Self { commits: Vec::new(), stretches: Vec::new() };
        for (before, landed) in landings(&graph, tip.as_str()) {
            let start = timeline.commits.len();
            timeline.commits.extend(landed.into_iter().filter_map(|id| source.remove(id)));
            let end = timeline.commits.len();
            match (timeline.stretches.last_mut(), before.and_then(ObjectId::parse)) {
                (Some((_, stretch)), _) if stretch.len() < refresh => stretch.end = end,
                (_, Some(base)) if end > start.max(first_later) => {
                    timeline.stretches.push((base, start.max(first_later)..end))
                }
                _ => {}
            }
        }
        Ok(timeline)
    }
}

/// For each commit of the main line, oldest first: the one before it, and the commits it brought, parents first.
/// `graph` is the output of `git rev-list --parents`.
fn landings<'a>(graph: &'a str, tip: &'a str) -> Vec<(Option<&'a str>, Vec<&'a str>)> {
    let entry = |line: &'a str| {
        let mut ids = line.split(' ');
        Some((ids.next()?, ids.collect::<Vec<_>>()))
    };
    let parents: FxHashMap<&str, Vec<&str>> = graph.lines().filter_map(entry).collect();
    let first_parent = |id: &&'a str| parents.get(id)?.first().copied();
    let main_line: Vec<&str> = std::iter::successors(Some(tip), first_parent).collect();
    let mut seen = FxHashSet::default();
    let landing = |id: &'a str| {
        let (mut landed, mut path) = (Vec::new(), vec![id]);
        seen.insert(id);
        while let Some(&top) = path.last() {
            match parents.get(top).into_iter().flatten().find(|&&parent| seen.insert(parent)) {
                Some(parent) => path.push(parent),
                None => landed.extend(path.pop()),
            }
        }
        (first_parent(&id), landed)
    };
    main_line.into_iter().rev().map(landing).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_branch_lands_with_its_merge_and_is_judged_against_the_commit_before() {
        let graph = "merge b y\ny x\nb a\nx a\na\n";
        let expected = [(None, vec!["a"]), (Some("a"), vec!["b"]), (Some("b"), vec!["x", "y", "merge"])];
        assert_eq!(super::landings(graph, "merge"), expected);
    }
}
