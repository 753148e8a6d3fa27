//! Reads a repository or folder into what a gallery stores.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    credit,
    format::{self, Author, Commit, Content, Credit, File, Front, Header},
    license::{self, Licenses},
};
use crate::{
    git::{self, ObjectId, Repository, Signature},
    history::History,
    index::Index,
    limits,
    progress::Progress,
    scope::{self, Scope},
    settings::Settings,
    skip::Skip,
    snapshot::Files,
};

/// Who wrote a source's files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Authorship {
    /// A repository's history says. A folder's authors are unknown.
    #[default]
    Recorded,
    /// A name, or `Name <address>`.
    One(String),
    /// Each folder at the top is named after its author.
    ByFolder,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub name: String,
    /// A path or a URL.
    pub source: String,
    pub authorship: Authorship,
    pub license: Option<String>,
}

/// A source, read and ready to store.
pub struct Enrolment {
    pub front: Front,
    pub files: Vec<File>,
    pub skipped: Vec<(String, Skip)>,
}

impl Request {
    /// The source as a gallery records it: an absolute path, or a URL without any password or token.
    pub fn origin(&self) -> String {
        match (Path::new(&self.source).canonicalize(), self.source.split_once("://")) {
            (Ok(path), _) => path.display().to_string(),
            (_, Some((scheme, rest))) if scheme.starts_with("http") => {
                let host = rest.split('/').next().unwrap_or(rest);
                format!("{scheme}://{}", &rest[host.rfind('@').map_or(0, |at| at + 1)..])
            }
            _ => self.source.clone(),
        }
    }

    fn is_url(&self) -> bool {
        let like_scp = self.source.split_once(':').is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
        !Path::new(&self.source).exists() && (self.source.contains("://") || like_scp)
    }
}

impl Enrolment {
    pub fn read(request: &Request, progress: &dyn Progress) -> Result<Self> {
        let clone = request.is_url().then(|| clone(request, progress)).transpose()?;
        let path = clone.as_ref().map_or(Path::new(&request.source), |clone| clone.path());
        let path = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(path.is_dir(), "{} is a file: give a repository or a folder", path.display());

        let is_top = path.join(".git").exists() || path.join("HEAD").is_file();
        let repository = if is_top { Repository::discover(&path)? } else { None };
        // A stray file named `HEAD` must not bring in the repository around the folder.
        let repository = repository.filter(|repository| repository.root() == path);
        let head = repository.as_ref().map(|repository| repository.resolve("HEAD")).transpose()?.flatten();
        let committed = repository.as_ref().zip(head.as_ref());
        let files = match committed {
            Some((repository, head)) => Files::of_commit(repository, head)?,
            None => Files::of_folder(&path)?,
        };
        // Another project's broken settings are no reason to refuse its code.
        let scope = files.scope().or_else(|_| Scope::new(Settings::default(), &[]))?;

        let mut enrolment = Self::of_files(request, &files, &scope, progress)?;
        enrolment.front.header.revision = head.as_ref().map(ObjectId::to_string);
        match (&request.authorship, committed) {
            (Authorship::Recorded, Some((repository, head))) => {
                let index = Index::in_memory();
                enrolment.credit_history(
                    repository,
                    &History::open(repository, head, &files, &scope, &index)?,
                    progress,
                )?;
            }
            (authorship, _) => enrolment.credit_files(authorship),
        }
        let unsorted = request.authorship == Authorship::ByFolder && enrolment.front.authors.is_empty();
        ensure!(!unsorted, "{} has no subfolders with source, one for each author", request.origin());
        Ok(enrolment.counted())
    }

    /// From files already in hand, which have no history.
    pub fn of_texts(request: &Request, files: Vec<File>) -> Self {
        let mut enrolment = Self::new(request, request.license.clone(), files, Vec::new());
        enrolment.credit_files(&request.authorship);
        enrolment.counted()
    }

    fn new(request: &Request, license: Option<String>, mut files: Vec<File>, skipped: Vec<(String, Skip)>) -> Self {
        // An index samples each author's first files, which must not all come from one corner of the tree.
        files.sort_by_cached_key(|file| xxh3_64(file.path.as_bytes()));
        let header = Header {
            name: request.name.clone(),
            origin: request.origin(),
            revision: None,
            license,
            license_given: request.license.is_some(),
            enrolled: jiff::Timestamp::now().as_second(),
            authors: 0,
            commits: 0,
            files: 0,
            outlines: None,
        };
        Self { front: Front { header, authors: Vec::new(), commits: Vec::new() }, files, skipped }
    }

    fn of_files(request: &Request, files: &Files, scope: &Scope, progress: &dyn Progress) -> Result<Self> {
        let mut licenses = Licenses::default();
        for file in files.list().iter().filter(|file| request.license.is_none() && license::is_license_file(&file.path))
        {
            if let Some(Ok(text)) = files.read(&file.path)? {
                licenses.add(&file.path, &text);
            }
        }
        let overall = request.license.clone().or_else(|| licenses.overall());

        progress.stage("Reading its files", files.list().len());
        let read = |path: &str| -> Result<Result<File, Skip>> {
            progress.step(1)?;
            // An author's folder may have any name, even "vendor".
            let own =
                path.split_once('/').filter(|_| request.authorship == Authorship::ByFolder).map_or(path, |it| it.1);
            let language = match scope.admits(own) {
                Ok(_) if !format::is_plain_path(path) => return Ok(Err(Skip::Unreadable("an unsafe path".into()))),
                Ok(language) => language,
                Err(skip) => return Ok(Err(skip)),
            };
            let text = files.read(path)?.unwrap_or_else(|| Err(Skip::Unreadable("it cannot be opened by name".into())));
            let text = text.and_then(|text| limits::check(text.as_bytes()).map(|()| text));
            Ok(text.and_then(|text| if scope::generated(&text) { Err(Skip::Generated) } else { Ok(text) }).map(
                |text| {
                    let license = licenses
                        .of_file(path, &text)
                        .filter(|own| request.license.is_none() && Some(own) != overall.as_ref());
                    File { path: path.to_owned(), language, license, credits: Vec::new(), content: Content::Text(text) }
                },
            ))
        };
        let read: Vec<_> = files.list().par_iter().map(|file| read(&file.path)).collect::<Result<_>>()?;
        let (mut kept, mut skipped) = (Vec::new(), Vec::new());
        for (file, read) in files.list().iter().zip(read) {
            match read {
                Ok(file) => kept.push(file),
                Err(Skip::UnknownLanguage) => {}
                Err(skip) => skipped.push((file.path.clone(), skip)),
            }
        }
        if kept.is_empty() {
            let example = skipped.first().map(|(path, skip)| format!(" ({path}: {skip})")).unwrap_or_default();
            bail!("{} has no C++, Java or Python source that can be enrolled{example}", request.origin());
        }
        Ok(Self::new(request, overall, kept, skipped))
    }

    fn credit_files(&mut self, authorship: &Authorship) {
        let mut numbers: FxHashMap<String, u32> = FxHashMap::default();
        for file in &mut self.files {
            let author = match (authorship, file.path.split_once('/')) {
                (Authorship::One(author), _) => author,
                (Authorship::ByFolder, Some((folder, _))) => folder,
                _ => continue,
            };
            let number = *numbers.entry(author.to_owned()).or_insert_with(|| {
                let Signature { name, email } = Signature::parse(author);
                let aliases =
                    [&name, &email].into_iter().filter(|it| !it.is_empty()).map(|it| format::alias(it)).collect();
                self.front.authors.push(Author { name: if name.is_empty() { email } else { name }, aliases });
                self.front.authors.len() as u32 - 1
            });
            file.credits = vec![Credit { line: 1, author: Some(number), commit: None }];
        }
    }

    fn credit_history(&mut self, repository: &Repository, history: &History, progress: &dyn Progress) -> Result<()> {
        let texts: Vec<_> =
            self.files.iter().map(|file| (file.path.as_str(), file.text().unwrap_or_default())).collect();
        let traced = credit::trace(repository, &history.commits, &texts, progress)?;
        let (mut authors, mut commits) = (FxHashMap::default(), FxHashMap::default());
        let Front { authors: listed_authors, commits: listed_commits, .. } = &mut self.front;
        for (file, lines) in self.files.iter_mut().zip(traced) {
            let mut line = 1;
            for run in lines.chunk_by(|a, b| a == b) {
                let commit = run[0].map(|index| {
                    *commits.entry(index).or_insert_with(|| {
                        let commit = &history.commits[index];
                        listed_commits.push(Commit { id: commit.id.to_string(), time: commit.time });
                        listed_commits.len() as u32 - 1
                    })
                });
                let author = run[0].and_then(|index| history.credits[index]).map(|id| {
                    *authors.entry(id).or_insert_with(|| {
                        let person = history.people.person(id);
                        let aliases = person.aliases.iter().map(|alias| format::alias(alias)).collect();
                        listed_authors.push(Author { name: person.name.clone(), aliases });
                        listed_authors.len() as u32 - 1
                    })
                });
                file.credits.push(Credit { line, author, commit });
                line += run.len() as u32;
            }
        }
        Ok(())
    }

    fn counted(mut self) -> Self {
        let Front { header, authors, commits } = &mut self.front;
        (header.authors, header.commits) = (authors.len() as u32, commits.len() as u32);
        header.files = self.files.len() as u32;
        self
    }
}

/// The one place where byline uses the network, and only for a URL that the user typed.
fn clone(request: &Request, progress: &dyn Progress) -> Result<tempfile::TempDir> {
    progress.stage(&format!("Cloning {}", request.origin()), 0);
    let folder = tempfile::tempdir().context("cannot make a temporary folder to clone into")?;
    let mut command = Command::new(git::program());
    command.args(["clone", "--quiet", "--bare", "--single-branch", "--template=", "--", &request.source, "."]);
    // Other transports, such as `ext::`, run commands.
    command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").current_dir(folder.path()).stdin(Stdio::null());
    let output = command.output().context("could not run git: install it, or put it on the PATH")?;
    let cause = String::from_utf8_lossy(&output.stderr).replace(&request.source, &request.origin());
    ensure!(output.status.success(), "could not clone {}: {}", request.origin(), cause.trim());
    Ok(folder)
}
