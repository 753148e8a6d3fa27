//! The steps that candle lacks or is slow at, each with a CPU form here and a CUDA form in `kernels.cu`.

mod adam;
mod bag;
mod cuda;
mod dropout;
mod scan;
mod standardise;
#[cfg(test)]
pub(super) mod tests;

use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, CudaStorage, CustomOp1, Layout, Result, Shape, Storage, Tensor, bail};

pub use adam::{AdamStep, adam};
pub use bag::bag;
pub use cuda::open_gpu;
pub use dropout::dropout;
pub use scan::{GPU_TILE, scan};
pub use standardise::{VARIANCE_FLOOR, standardise};

/// Rows of different lengths, end to end.
#[derive(Clone)]
pub struct Ragged<T> {
    items: Vec<T>,
    /// Row `i` lies between `bounds[i]` and `bounds[i + 1]`.
    bounds: Vec<u32>,
}

impl<T: Copy> Ragged<T> {
    pub fn new(rows: &[Vec<T>]) -> Self {
        let ends = rows.iter().scan(0, |end, row| {
            *end += row.len() as u32;
            Some(*end)
        });
        Ragged { items: rows.concat(), bounds: std::iter::once(0).chain(ends).collect() }
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    fn row(&self, index: usize) -> &[T] {
        &self.items[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

/// Calls `read` with the values of a tensor on the CPU, without copying them.
fn with_values<T>(tensor: &Tensor, read: impl FnOnce(&[f32]) -> T) -> Result<T> {
    let tensor = tensor.contiguous()?;
    let (storage, layout) = tensor.storage_and_layout();
    match &*storage {
        Storage::Cpu(storage) => Ok(read(&storage.as_slice()?[layout.start_offset()..][..tensor.elem_count()])),
        _ => bail!("expected a tensor on the CPU"),
    }
}

/// Makes `output`, computed outside candle, a function of `input`. `backward` maps its gradient to the input's.
fn attach(
    input: &Tensor,
    output: Tensor,
    backward: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Tensor> {
    input.apply_op1(Attached { output, backward })
}

struct Attached<F> {
    output: Tensor,
    backward: F,
}

impl<F: Fn(&Tensor) -> Result<Tensor>> CustomOp1 for Attached<F> {
    fn name(&self) -> &'static str {
        "attached"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        Ok((CpuStorage::F32(with_values(&self.output, <[f32]>::to_vec)?), self.output.shape().clone()))
    }

    fn cuda_fwd(&self, _: &CudaStorage, _: &Layout) -> Result<(CudaStorage, Shape)> {
        let (storage, layout) = self.output.storage_and_layout();
        match &*storage {
            Storage::Cuda(storage) => Ok((storage.try_clone(layout)?, layout.shape().clone())),
            _ => bail!("expected a tensor on the GPU"),
        }
    }

    fn bwd(&self, _: &Tensor, _: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        (self.backward)(&gradient.contiguous()?).map(Some)
    }
}
