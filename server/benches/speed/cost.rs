//! What a process costs, together with those that it starts.

use std::{
    env, fs,
    process::{self, Command, Stdio},
    time::{Duration, Instant},
};

/// Linux counts a parent's peak memory as its child's too. So a command is started by a new, small copy of this
/// program, which is told so by this first argument.
const LAUNCH: &str = "--launch";

#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Cost {
    pub wall: Duration,
    /// User and system.
    pub cpu: Duration,
    /// The resident memory of the largest process.
    pub peak_bytes: u64,
}

impl Cost {
    /// With the highest peak of memory.
    pub fn mean(runs: &[Self]) -> Self {
        let mean = |time: fn(&Self) -> Duration| runs.iter().map(time).sum::<Duration>() / runs.len() as u32;
        let peak_bytes = runs.iter().map(|run| run.peak_bytes).max().unwrap_or(0);
        Self { wall: mean(|run| run.wall), cpu: mean(|run| run.cpu), peak_bytes }
    }
}

/// Runs a command to its end. It may exit with 1, which means findings.
pub fn of(command: &Command) -> Cost {
    let mut launcher = Command::new(env::current_exe().unwrap());
    launcher.arg(LAUNCH).arg(command.get_program()).args(command.get_args());
    launcher.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = launcher.current_dir(command.get_current_dir().expect("a folder to run in")).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn launch_if_asked() {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    if let [flag, program, arguments @ ..] = &arguments[..]
        && flag == LAUNCH
    {
        let started = Instant::now();
        let status = Command::new(program).args(arguments).stdout(Stdio::null()).status().unwrap();
        println!("{}", serde_json::json!(Cost { wall: started.elapsed(), ..of_ended_children() }));
        process::exit(i32::from(!matches!(status.code(), Some(0 | 1))));
    }
}

#[cfg(target_os = "linux")]
fn of_ended_children() -> Cost {
    // SAFETY: the structure holds only integers, and the call fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1_000);
    Cost {
        cpu: time(usage.ru_utime) + time(usage.ru_stime),
        peak_bytes: usage.ru_maxrss as u64 * 1024,
        ..Cost::default()
    }
}

#[cfg(not(target_os = "linux"))]
fn of_ended_children() -> Cost {
    panic!("this benchmark runs only on Linux")
}

/// A process that is still running. A peer may run behind a launcher, so its children count.
pub struct Running(pub u32);

impl Running {
    pub fn cpu(&self) -> Duration {
        let hundredths = |stat: String| {
            // User and system time: its own, and that of its children that have ended.
            let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4);
            ticks.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()
        };
        Duration::from_millis(10 * self.read("stat").filter_map(hundredths).sum::<u64>())
    }

    pub fn peak_bytes(&self) -> u64 {
        self.bytes("VmHWM:")
    }

    pub fn resident_bytes(&self) -> u64 {
        self.bytes("VmRSS:")
    }

    fn bytes(&self, field: &str) -> u64 {
        let kibibytes = |status: String| status.split_once(field)?.1.split_whitespace().next()?.parse::<u64>().ok();
        self.read("status").filter_map(kibibytes).max().unwrap_or(0) * 1024
    }

    fn read(&self, file: &str) -> impl Iterator<Item = String> {
        let id = self.0.to_string();
        let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        let ids: Vec<String> = children.split_whitespace().map(Into::into).chain([id]).collect();
        ids.into_iter().filter_map(move |id| fs::read_to_string(format!("/proc/{id}/{file}")).ok())
    }
}
