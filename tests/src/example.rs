//! Histories made from the shipped example.

use std::{fs, path::Path};

use crate::Repo;

const PASTED_INTO: &str = include_str!("../../examples/toolshed/deliveries.py");

/// A function in the example's style that the example does not hold, ready to append to a file.
pub const NATIVE: &str = concat!("\n\n", include_str!("../fixtures/native.py"));

/// The example's pasted function, `calcRoute`, ready to append to a file.
pub fn foreign() -> &'static str {
    &PASTED_INTO[PASTED_INTO.find("\n\ndef calcRoute").unwrap()..]
}

/// Python functions that differ from the example's in every habit. Each `seed` gives other names.
pub fn terse(seed: usize, count: usize) -> String {
    let function = |n: usize| {
        let steps: String = (0..6)
            .map(|k| {
                format!(
                    "\t\ttmpVal{k}=rowData[i]*{n}+getCell{seed}(i,{k})\n\t\tif(tmpVal{k}>bestSum):bestSum=tmpVal{k}\n"
                )
            })
            .collect();
        format!(
            "def calcStep{seed}x{n}(rowData,n):\n\t#scan rows\n\tbestSum={n}\n\tfor i in range(n):\n{steps}\tprint('best %d'%bestSum)\n\n"
        )
    };
    (0..count).map(function).collect()
}

impl Repo {
    /// The example under `toolshed/` without its pasted function. Authors A, B and C took turns to
    /// commit a file each, on `main`.
    pub fn example() -> Self {
        let repo = Self::init();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/toolshed");
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.is_file());
        paths.sort();
        for (path, author) in paths.iter().zip(["A", "B", "C"].iter().cycle()) {
            let name = path.file_name().unwrap().to_str().unwrap();
            repo.write(&format!("toolshed/{name}"), fs::read_to_string(path).unwrap().replace(foreign(), ""));
            repo.commit(author, &format!("Add {name}"));
        }
        repo
    }
}
