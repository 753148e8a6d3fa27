//! Many people's voices in one language, as flat arrays that can be searched straight from a mapped file.

use std::{borrow::Cow, collections::BTreeMap, ops::Range};

use bytemuck::{Pod, Zeroable};

use super::{
    Sketch, Voice, cosine,
    grams::{self, Tally, Weighted, split},
    quantised,
};
use crate::model::Embedding;

/// More files than this hardly move a person's mean.
pub const MAX_SAMPLES: usize = 24;

/// Code with no known author is split into stand-ins of this many samples, as a project has more than one manner.
const STAND_IN_SAMPLES: u32 = 8;
const FIRST_STAND_IN: u32 = 1 << 31;

#[derive(Clone, Debug, Default)]
pub struct Crowd<'a> {
    pub people: Cow<'a, [Person]>,
    /// The mean of each person's samples: everyone's `characters`, then everyone's `structure`.
    pub means: Cow<'a, [i8]>,
    /// For each sample, its `characters` and where it came from.
    pub samples: Cow<'a, [i8]>,
    pub places: Cow<'a, [Place]>,
    /// Each person's grams in order, with how many of their samples have it in the low bits.
    pub grams: Cow<'a, [u32]>,
    /// Every gram in order, and how many people use it.
    pub vocabulary: Cow<'a, [u32]>,
    pub users: Cow<'a, [u16]>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Person {
    id: u32,
    samples: [u32; 2],
    grams: [u32; 2],
    pub(super) tally: Tally,
    /// The part of their grams that someone else uses too.
    pub(super) shared: f32,
    /// The mean cosine between their samples and their mean.
    pub(super) cohesion: f32,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

/// A crowd being put together.
#[derive(Default)]
pub struct Gathering {
    people: BTreeMap<u32, Gathered>,
    dimensions: Option<(usize, usize)>,
    anonymous_samples: u32,
}

#[derive(Default)]
struct Gathered {
    characters: Vec<i8>,
    structure: Vec<i8>,
    places: Vec<Place>,
    grams: Vec<u32>,
    sketches: Vec<Sketch>,
}

impl Person {
    pub fn author(&self) -> Option<u32> {
        (self.id < FIRST_STAND_IN).then_some(self.id)
    }

    pub(super) fn samples(&self) -> Range<usize> {
        self.samples[0] as usize..self.samples[1] as usize
    }

    pub(super) fn grams(&self) -> Range<usize> {
        self.grams[0] as usize..self.grams[1] as usize
    }
}

impl Gathering {
    /// A voice of other dimensions than the first can come only from a crafted export, and is dropped.
    pub fn add(&mut self, author: Option<u32>, place: Place, voice: &Voice) {
        let dimensions = (voice.characters.len(), voice.structure.len());
        if *self.dimensions.get_or_insert(dimensions) != dimensions || dimensions.0 == 0 || dimensions.1 == 0 {
            return;
        }
        self.anonymous_samples += u32::from(author.is_none());
        let id = author.unwrap_or(FIRST_STAND_IN + self.anonymous_samples / STAND_IN_SAMPLES);
        let person = self.people.entry(id).or_default();
        if person.places.len() == MAX_SAMPLES {
            return;
        }
        person.characters.extend(&voice.characters);
        person.structure.extend(&voice.structure);
        person.places.push(place);

        // What recurs in another try at the same work is no habit.
        let sketch = voice.sketch();
        let is_new_work = !person.sketches.iter().any(|earlier| sketch.repeats(earlier));
        person.grams = grams::merged(&person.grams, &voice.grams, is_new_work);
        person.sketches.push(sketch);
    }

    pub fn finish(self) -> Crowd<'static> {
        let mut crowd = Crowd::default();
        let (characters, structure) = self.dimensions.unwrap_or_default();
        let mut all: Vec<u32> = self.people.values().flat_map(|it| &it.grams).map(|&gram| split(gram).0).collect();
        all.sort_unstable();
        for same in all.chunk_by(|a, b| a == b) {
            crowd.vocabulary.to_mut().push(same[0]);
            crowd.users.to_mut().push(same.len().try_into().unwrap_or(u16::MAX));
        }
        drop(all);

        let (everyone, mut structures) = (self.people.len(), Vec::new());
        for (id, gathered) in self.people {
            let (mut tally, mut shared) = (Tally::default(), 0.0);
            for (gram, count) in gathered.grams.iter().map(|&gram| split(gram)) {
                let users = crowd.users_of(gram);
                tally.add(Weighted::new(gram, users, everyone), count);
                shared += f32::from(users > 1) / gathered.grams.len() as f32;
            }
            let centre = mean(&gathered.characters, characters);
            let closeness: f32 = gathered.characters.chunks(characters).map(|sample| cosine(sample, &centre)).sum();
            let span = |start: usize, length: usize| [start as u32, (start + length) as u32];
            let samples = span(crowd.places.len(), gathered.places.len());
            let grams = span(crowd.grams.len(), gathered.grams.len());
            let cohesion = closeness / gathered.places.len() as f32;
            crowd.people.to_mut().push(Person { id, samples, grams, tally, shared, cohesion });
            crowd.means.to_mut().extend(centre);
            structures.extend(mean(&gathered.structure, structure));
            crowd.samples.to_mut().extend(gathered.characters);
            crowd.places.to_mut().extend(gathered.places);
            crowd.grams.to_mut().extend(gathered.grams);
        }
        crowd.means.to_mut().extend(structures);
        crowd
    }
}

impl Crowd<'_> {
    pub(super) fn users_of(&self, gram: u32) -> u16 {
        self.vocabulary.binary_search(&gram).map_or(0, |index| self.users[index])
    }
}

fn mean(samples: &[i8], dimension: usize) -> Vec<i8> {
    let mut sum = vec![0.0; dimension];
    for sample in samples.chunks(dimension) {
        sum.iter_mut().zip(sample).for_each(|(sum, &part)| *sum += f32::from(part));
    }
    quantised(&Embedding::new(sum))
}
