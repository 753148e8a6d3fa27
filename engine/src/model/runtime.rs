//! Which ONNX runtime `ort` drives: the built-in tract, or ONNX Runtime itself when `ORT_DYLIB_PATH` names it.

use std::fmt::Debug;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use ort::environment::Environment;
use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;
use ort::sys::{ORT_API_VERSION, OrtApi, OrtApiBase};
use ort::value::{PrimitiveTensorElementType, TensorRef};

use super::onnx::EMBEDDING;

/// The environment variable that names ONNX Runtime's shared library.
pub const LIBRARY_VARIABLE: &str = "ORT_DYLIB_PATH";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Tract,
    OnnxRuntime,
}

/// The backend of this process.
pub fn backend() -> Result<Backend> {
    Ok(started()?.0)
}

/// `ort` allows one backend and one environment a process, so the first call makes them for all.
fn started() -> Result<&'static (Backend, Environment)> {
    static STARTED: LazyLock<Result<(Backend, Environment)>> = LazyLock::new(start);
    STARTED.as_ref().map_err(|error| anyhow!("{error:#}"))
}

fn start() -> Result<(Backend, Environment)> {
    let (backend, api) = match std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()) {
        None => (Backend::Tract, ort_tract::api()),
        Some(library) => {
            let failed = || format!("{LIBRARY_VARIABLE}: cannot use {} as ONNX Runtime", library.display());
            (Backend::OnnxRuntime, open_library(Path::new(&library)).with_context(failed)?)
        }
    };
    ort::set_api(api);
    Ok((backend, ort::init().with_telemetry(false).build()?))
}

fn open_library(path: &Path) -> Result<OrtApi> {
    // Official builds report usage unless this is set before they load.
    // SAFETY: this runs once, and Rust's own reads of the environment take the same lock.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    // SAFETY: the user named this library as ONNX Runtime, whose entry point has this signature. It is never unloaded,
    // so the function pointers copied out of it stay valid.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(path.as_os_str())?));
        let base = library.get::<unsafe extern "system" fn() -> *const OrtApiBase>(b"OrtGetApiBase")?();
        let api = base.as_ref().and_then(|base| (base.GetApi)(ORT_API_VERSION).as_ref());
        api.cloned().with_context(|| format!("it is older than version 1.{ORT_API_VERSION}"))
    }
}

/// A session that runs on its caller's thread, since callers already embed in parallel.
pub(super) fn session(model: &[u8]) -> Result<Session> {
    let (backend, environment) = started()?;
    let failed = |error: ort::Error<_>| anyhow!("{error}");
    let mut builder =
        Session::builder(environment)?.with_optimization_level(GraphOptimizationLevel::Level3).map_err(failed)?;
    if *backend == Backend::OnnxRuntime {
        builder = builder.with_intra_threads(1).map_err(failed)?;
    }
    Ok(builder.commit_from_memory(model)?)
}

/// The embedding that a graph gives for one row of input.
pub(super) fn run<T>(session: &mut Session, row: &[T]) -> Result<Vec<f32>>
where
    T: PrimitiveTensorElementType + Clone + Debug + 'static,
{
    let outputs = session.run(ort::inputs![TensorRef::from_array_view(([1, row.len()], row))?])?;
    let output = outputs.get(EMBEDDING).with_context(|| format!("the graph has no output named `{EMBEDDING}`"))?;
    Ok(output.try_extract_tensor::<f32>()?.1.to_vec())
}
