//! Finds the functions that a program never calls.

use rustc_hash::FxHashMap;

use crate::{
    copy::{Code, Symbol},
    unit::Unit,
};

/// The runtime or the standard library calls these.
const CALLED_FROM_OUTSIDE: [&str; 7] = ["main", "run", "compare", "compareTo", "equals", "hashCode", "toString"];

/// For each symbol, whether it can be reached by name from `main`. A file with no `main` is all used.
pub fn used(code: &Code, units: &[Unit]) -> Vec<bool> {
    let name = |unit: &Unit| unit.name.as_deref().and_then(|name| name.rsplit("::").next()).map(str::to_owned);
    if !units.iter().any(|unit| name(unit).is_some_and(|name| name == "main")) {
        return vec![true; code.symbols.len()];
    }
    let (mut waiting, mut by_name) = (Vec::new(), FxHashMap::<Symbol, Vec<&Unit>>::default());
    for unit in units {
        let implicit = |name: &String| {
            CALLED_FROM_OUTSIDE.contains(&name.as_str())
                || ["__", "~", "operator"].iter().any(|it| name.starts_with(it))
        };
        match name(unit).filter(|name| !implicit(name)) {
            Some(name) => by_name.entry(Symbol::name(&name)).or_default().push(unit),
            None => waiting.push(unit),
        }
    }
    let mut used = vec![false; code.symbols.len()];
    while let Some(unit) = waiting.pop() {
        let first = code.lines.partition_point(|&line| line < unit.start_line());
        let symbols = first..code.lines.partition_point(|&line| line <= unit.end_line());
        used[symbols.clone()].fill(true);
        waiting.extend(code.symbols[symbols].iter().filter_map(|symbol| by_name.remove(symbol)).flatten());
    }
    used
}
