//! Who is who: one person under several names and addresses, and who is not a person.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::git::{Commit, Signature};

/// An address under more names than this is a shared or default one, and links nobody.
const MAX_NAMES_PER_ADDRESS: usize = 3;

static BOT: LazyLock<Regex> = LazyLock::new(|| {
    let services =
        "dependabot|renovate|github[- ]actions|pre-commit-ci|weblate|transifex|crowdin|copybara|cvs2(?:svn|git)";
    Regex::new(&format!(r"(?i-u)\[bot\]|(?:^|[ _-])(?:ro)?bot(?:$|@)|^(?:{services})\b")).expect("a valid pattern")
});

/// Addresses that git or a forge makes up for anyone.
static DEFAULT_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[^@]*$|(?:root|admin|user|you|none|unknown|nobody|devnull|no-?reply|anonymous)@)")
        .expect("a valid pattern")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AuthorId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    /// The name on their newest commit, after `.mailmap`.
    pub name: String,
    /// Every name and address they have used, in lower case.
    pub aliases: Vec<String>,
    pub bot: bool,
}

/// Everyone in a history, numbered from the most recently active.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct People {
    people: Vec<Person>,
    mailmap: Mailmap,
    by_key: FxHashMap<String, AuthorId>,
}

impl People {
    /// Two signatures are one person if, after `.mailmap`, they share a personal address or a full name.
    pub fn new(commits: &[Commit], mailmap: &str) -> Self {
        let mailmap = Mailmap::parse(mailmap);
        let mut seen = FxHashSet::default();
        let recorded: Vec<_> =
            commits.iter().map(|commit| &commit.author).filter(|&author| seen.insert(author)).collect();
        let mapped: Vec<Signature> = recorded.iter().map(|author| mailmap.apply(author)).collect();

        let mut names: FxHashMap<String, FxHashSet<String>> = FxHashMap::default();
        for signature in &mapped {
            names.entry(address(signature)).or_default().insert(signature.name.to_lowercase());
        }
        let mut holders: FxHashMap<String, usize> = FxHashMap::default();
        let mut leaders: Vec<usize> = (0..mapped.len()).collect();
        for (at, signature) in mapped.iter().enumerate() {
            let shared = names[&address(signature)].len() > MAX_NAMES_PER_ADDRESS;
            for key in keys(signature).filter(|key| !(shared && *key == address(signature))) {
                let (a, b) = (leader(&leaders, at), leader(&leaders, *holders.entry(key).or_insert(at)));
                leaders[a.max(b)] = a.min(b);
            }
        }

        let (mut people, mut ids) = (Vec::new(), Vec::new());
        for (at, signature) in mapped.iter().enumerate() {
            if leaders[at] == at {
                let name = if signature.name.is_empty() { &signature.email } else { &signature.name };
                ids.push(AuthorId(people.len() as u32));
                people.push(Person { name: name.clone(), aliases: Vec::new(), bot: is_bot(signature) });
            } else {
                ids.push(ids[leader(&leaders, at)]);
            }
            let aliases = &mut people[ids[at].0 as usize].aliases;
            for alias in [signature, recorded[at]].iter().flat_map(|s| [s.name.to_lowercase(), s.email.to_lowercase()])
            {
                if !alias.is_empty() && !aliases.contains(&alias) {
                    aliases.push(alias);
                }
            }
        }
        Self { people, mailmap, by_key: holders.into_iter().map(|(key, at)| (key, ids[at])).collect() }
    }

    /// Also finds a signature that is new to the history, by its address or full name.
    pub fn identify(&self, signature: &Signature) -> Option<AuthorId> {
        keys(&self.mailmap.apply(signature)).find_map(|key| self.by_key.get(&key).copied())
    }

    /// Whether a commit credits someone besides its author.
    pub fn is_shared(&self, commit: &Commit) -> bool {
        let author = self.identify(&commit.author);
        let is_other =
            |other: &Signature| *other != commit.author && (author.is_none() || self.identify(other) != author);
        commit.co_authors.iter().any(|other| !is_bot(other) && is_other(other))
    }

    pub fn person(&self, id: AuthorId) -> &Person {
        &self.people[id.0 as usize]
    }

    pub fn all(&self) -> &[Person] {
        &self.people
    }
}

impl Person {
    /// Whether a name, an address or `Name <address>` is one of theirs.
    pub fn answers_to(&self, text: &str) -> bool {
        let Signature { name, email } = Signature::parse(&text.to_lowercase());
        self.aliases.contains(&name) || self.aliases.contains(&email)
    }
}

/// What links signatures, most specific first: both parts together, a personal address, a full name.
pub fn keys(signature: &Signature) -> impl Iterator<Item = String> + use<> {
    let name = signature.name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    // A single word, such as "alex" or "root", is shared by strangers.
    let full_name = (words.len() > 1 && words != ["your", "name"]).then(|| words.join(" "));
    let address = address(signature);
    let both = format!("{name} <{address}>");
    [Some(both), (!DEFAULT_ADDRESS.is_match(&address)).then_some(address), full_name].into_iter().flatten()
}

fn address(signature: &Signature) -> String {
    let address = signature.email.to_lowercase();
    match address.split_once('+') {
        // GitHub's private addresses come with and without an account number.
        Some((_, login)) if login.ends_with("@users.noreply.github.com") => login.to_owned(),
        _ => address,
    }
}

fn is_bot(signature: &Signature) -> bool {
    BOT.is_match(&signature.name) || signature.email.contains("[bot]")
}

fn leader(leaders: &[usize], mut at: usize) -> usize {
    while leaders[at] != at {
        at = leaders[at];
    }
    at
}

/// `.mailmap`, as gitmailmap(5) defines it. Git itself would read the work tree's, which a change can edit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Mailmap {
    /// From the recorded name (empty for any) and address, in lower case, to the parts that replace them.
    entries: FxHashMap<(String, String), Signature>,
}

impl Mailmap {
    fn parse(text: &str) -> Self {
        let mut entries: FxHashMap<_, Signature> = FxHashMap::default();
        for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let mut parts = line.split_inclusive('>').filter(|part| part.ends_with('>')).map(Signature::parse);
            let Some(mut proper) = parts.next() else { continue };
            let recorded = parts
                .next()
                .unwrap_or_else(|| Signature { name: String::new(), email: std::mem::take(&mut proper.email) });
            let key = (recorded.name.to_lowercase(), recorded.email.to_lowercase());
            let merged = entries.get(&key).map_or_else(|| proper.clone(), |earlier| replaced(earlier, &proper));
            entries.insert(key, merged);
        }
        Self { entries }
    }

    fn apply(&self, recorded: &Signature) -> Signature {
        let find = |name| self.entries.get(&(name, recorded.email.to_lowercase()));
        let proper = find(recorded.name.to_lowercase()).or_else(|| find(String::new()));
        proper.map_or_else(|| recorded.clone(), |proper| replaced(recorded, proper))
    }
}

fn replaced(old: &Signature, new: &Signature) -> Signature {
    let pick = |old: &String, new: &String| if new.is_empty() { old.clone() } else { new.clone() };
    Signature { name: pick(&old.name, &new.name), email: pick(&old.email, &new.email) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::ObjectId;

    fn commit(author: &str) -> Commit {
        let id = ObjectId::parse(&"1".repeat(40)).unwrap();
        Commit {
            id,
            parent: None,
            author: Signature::parse(author),
            time: 0,
            subject: String::new(),
            co_authors: Vec::new(),
        }
    }

    fn check(authors: &[&str], mailmap: &str, expected: &[u32]) -> People {
        let commits: Vec<_> = authors.iter().map(|author| commit(author)).collect();
        let people = People::new(&commits, mailmap);
        assert_eq!(commits.iter().map(|c| people.identify(&c.author).unwrap().0).collect::<Vec<_>>(), expected);
        people
    }

    #[test]
    fn an_address_or_a_full_name_links_signatures() {
        check(
            &["Author A <a@x.invalid>", "aa <a2@x.invalid>", "author a <A2@x.invalid>", "Author B <b@x.invalid>"],
            "",
            &[0, 0, 0, 1],
        );
    }

    #[test]
    fn first_names_and_default_addresses_link_nobody() {
        check(&["a <a@x.invalid>", "a <a@y.invalid>", "b <root@localhost>", "c <root@localhost>"], "", &[0, 1, 2, 3]);
    }

    #[test]
    fn the_mailmap_links_and_names() {
        let mailmap = "# People\nAuthor A <a@x.invalid> old <OLD@x.invalid>\nAuthor B <b@x.invalid> # renamed\n";
        let people = check(&["old <old@x.invalid>", "b <b@x.invalid>", "a <a@x.invalid>"], mailmap, &[0, 1, 0]);
        assert_eq!(
            people.all().iter().map(|person| person.name.as_str()).collect::<Vec<_>>(),
            ["Author A", "Author B"]
        );
        assert!(people.all()[0].answers_to("Old@x.invalid"));
    }

    #[test]
    fn bots_are_not_people_or_co_authors() {
        let people =
            check(&["tidy[bot] <t@x.invalid>", "Release Bot <r@x.invalid>", "Abbot <a@x.invalid>"], "", &[0, 1, 2]);
        assert_eq!(people.all().iter().map(|person| person.bot).collect::<Vec<_>>(), [true, true, false]);
        let with = |other| Commit { co_authors: vec![Signature::parse(other)], ..commit("Abbot <a@x.invalid>") };
        assert!(!people.is_shared(&with("tidy[bot] <t@x.invalid>")));
        assert!(!people.is_shared(&with("A <a@x.invalid>")));
        assert!(people.is_shared(&with("Author C <c@x.invalid>")));
    }
}
