//! Launches the kernels of `kernels.cu`, which NVRTC compiles when the first one is needed.

use candle_core::{Device, Result, Tensor};

/// Threads in a block of the kernels that take one element each.
const BLOCK: usize = 256;

/// Blocks in the grid and threads in each, in three dimensions.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub struct Grid {
    pub blocks: [usize; 3],
    pub threads: [usize; 3],
}

impl Grid {
    /// A thread for each of `columns` elements in each of `rows`.
    pub fn elements(rows: usize, columns: usize) -> Grid {
        Grid { blocks: [columns.div_ceil(BLOCK), rows, 1], threads: [BLOCK, 1, 1] }
    }
}

/// The first GPU, with a stream for the calling thread. Its tensors must stay on that thread.
pub fn open_gpu() -> anyhow::Result<Device> {
    anyhow::ensure!(cfg!(feature = "cuda"), "this build has no CUDA support: build it with `--features cuda`");
    let device = Device::new_cuda(0)?;
    #[cfg(feature = "cuda")]
    // SAFETY: the events order work between streams, and a device's tensors are only used on its one stream.
    unsafe {
        device.as_cuda_device()?.disable_event_tracking()
    };
    Ok(device)
}

/// Runs a kernel whose parameters are a pointer for each tensor, then the integers, then the floats.
#[cfg(feature = "cuda")]
pub fn launch(kernel: &str, grid: Grid, tensors: &[&Tensor], integers: &[usize], floats: &[f32]) -> Result<()> {
    use std::sync::LazyLock;

    use candle_core::cuda::WrapErr;
    use candle_core::cuda::cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg};
    use candle_core::cuda::cudarc::nvrtc::compile_ptx;
    use candle_core::{DType, Storage, bail};

    static PTX: LazyLock<std::result::Result<String, String>> = LazyLock::new(|| {
        compile_ptx(include_str!("kernels.cu")).map(|ptx| ptx.to_src()).map_err(|error| error.to_string())
    });
    let ptx =
        PTX.as_deref().map_err(|error| candle_core::Error::msg(format!("cannot compile the kernels: {error}")))?;
    let device = tensors[0].device().as_cuda_device()?;
    let stream = device.cuda_stream();
    let address = |tensor: &&Tensor| -> Result<u64> {
        let (storage, layout) = tensor.storage_and_layout();
        let start = match (&*storage, tensor.dtype()) {
            _ if !layout.is_contiguous() => bail!("{kernel} needs contiguous tensors"),
            (Storage::Cuda(storage), DType::F32) => storage.as_cuda_slice::<f32>()?.device_ptr(&stream).0,
            (Storage::Cuda(storage), DType::U32) => storage.as_cuda_slice::<u32>()?.device_ptr(&stream).0,
            (Storage::Cuda(storage), DType::U8) => storage.as_cuda_slice::<u8>()?.device_ptr(&stream).0,
            _ => bail!("{kernel} needs f32, u32 or u8 tensors on the GPU"),
        };
        Ok(start + (layout.start_offset() * tensor.dtype().size_in_bytes()) as u64)
    };
    let addresses = tensors.iter().map(address).collect::<Result<Vec<u64>>>()?;
    let integers: Vec<u32> = integers.iter().map(|&integer| integer as u32).collect();

    let function = device.get_or_load_custom_func(kernel, "byline", ptx)?;
    let mut call = function.builder();
    addresses.iter().for_each(|address| _ = call.arg(address));
    integers.iter().for_each(|integer| _ = call.arg(integer));
    floats.iter().for_each(|float| _ = call.arg(float));
    let triple = |sizes: [usize; 3]| sizes.map(|size| size as u32).into();
    let config = LaunchConfig { grid_dim: triple(grid.blocks), block_dim: triple(grid.threads), shared_mem_bytes: 0 };
    // SAFETY: each caller passes its kernel's parameters in order, with the sizes of the tensors that it made.
    unsafe { call.launch(config) }.w().map(drop)
}

#[cfg(not(feature = "cuda"))]
pub fn launch(_: &str, _: Grid, _: &[&Tensor], _: &[usize], _: &[f32]) -> Result<()> {
    Err(candle_core::Error::NotCompiledWithCudaSupport)
}
