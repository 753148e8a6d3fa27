// The CUDA forms of the steps in this folder. NVRTC compiles this file alone, so it includes no header.

typedef unsigned int u32;
typedef unsigned char u8;

constexpr u32 WARP = 32;
constexpr u32 ALPHABET = 128;
constexpr u32 BANKS = 4;
constexpr u32 TILE = 2 * WARP;
// One offset of one tile: a word per character and thread, holding two filters' 16-bit entries.
constexpr u32 PAGE = ALPHABET * WARP;
constexpr float FULL_SCALE = 32760.0f;

__constant__ u32 WIDTHS[BANKS] = {2, 3, 5, 7};
__constant__ u32 FIRST_OFFSETS[BANKS] = {0, 2, 5, 10};

__device__ u32 column_of_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Where a tile's pages begin: by bank, then by tile, then by offset.
__device__ u32 first_page(u32 bank, u32 tile, u32 filters) {
    return (FIRST_OFFSETS[bank] * (filters / TILE) + tile * WIDTHS[bank]) * PAGE;
}

// Combines the values of the threads that share an x, in a block of WARP by WARP.
template <bool MAXIMUM>
__device__ float reduce_column(float value) {
    __shared__ float values[WARP][WARP];
    __syncthreads();
    values[threadIdx.y][threadIdx.x] = value;
    __syncthreads();
    float result = values[0][threadIdx.x];
    for (u32 y = 1; y < WARP; y++) {
        result = MAXIMUM ? fmaxf(result, values[y][threadIdx.x]) : result + values[y][threadIdx.x];
    }
    return result;
}

// Rounds as the engine's `Tables::new` does, so that both devices choose the same windows. A block takes one tile.
extern "C" __global__ void __launch_bounds__(1024) quantise(const float* table, u32* pages, float* steps, u32 filters) {
    u32 tile = blockIdx.x, bank = blockIdx.y, filter = tile * TILE + 2 * threadIdx.x;
    const float* entries = table + FIRST_OFFSETS[bank] * ALPHABET * filters + filter;
    float scales[2];
    for (u32 half = 0; half < 2; half++) {
        float bound = 1.17549435e-38f * FULL_SCALE;
        for (u32 offset = 0; offset < WIDTHS[bank]; offset++) {
            float largest = 0;
            for (u32 character = threadIdx.y; character < ALPHABET; character += WARP) {
                largest = fmaxf(largest, fabsf(entries[(offset * ALPHABET + character) * filters + half]));
            }
            bound += reduce_column<true>(largest);
        }
        scales[half] = FULL_SCALE / bound;
        if (threadIdx.y == 0) steps[bank * filters + filter + half] = bound / FULL_SCALE;
    }
    // Adding these words adds both halves: a negative low half borrows from the high one, and `scan_tile` repays it.
    for (u32 row = threadIdx.y; row < WIDTHS[bank] * ALPHABET; row += WARP) {
        u32 low = __float2int_rn(entries[row * filters] * scales[0]);
        u32 high = __float2int_rn(entries[row * filters + 1] * scales[1]);
        pages[first_page(bank, tile, filters) + row * WARP + threadIdx.x] = (high << 16) + low;
    }
}

// Gives, for the thread's two filters, the best sum (plus 32768) in the high half and the complement of where its
// window starts in the low half. One maximum thus keeps both, and prefers the earlier of equal windows.
template <u32 WIDTH>
__device__ uint2 scan_tile(const u32* __restrict__ pages, const u8* __restrict__ text, u32 length) {
    // `sums[k]` belongs to the window that began `k` characters ago.
    u32 sums[WIDTH] = {};
    uint2 best = make_uint2(0, 0);
#pragma unroll 8
    for (u32 position = 0; position < length; position++) {
        const u32* row = pages + text[position] * WARP;
#pragma unroll
        for (u32 k = WIDTH - 1; k > 0; k--) sums[k] = sums[k - 1] + row[k * PAGE];
        sums[0] = row[0] + 0x80008000u;
        if (position >= WIDTH - 1) {
            u32 place = ~(position - (WIDTH - 1));
            best.x = max(best.x, __byte_perm(place, sums[WIDTH - 1], 0x5410));
            best.y = max(best.y, __byte_perm(place, sums[WIDTH - 1], 0x7610));
        }
    }
    return best;
}

// A warp takes one text and one tile. The widest bank's blocks start first, as they take longest.
extern "C" __global__ void __launch_bounds__(1024)
scan(const u32* pages, const float* steps, const u8* texts, const u32* bounds, float* values, u32* starts, u32 count,
     u32 filters) {
    u32 sample = blockIdx.x * blockDim.y + threadIdx.y, tile = blockIdx.y, bank = BANKS - 1 - blockIdx.z;
    if (sample >= count) return;
    pages += first_page(bank, tile, filters) + threadIdx.x;
    const u8* text = texts + bounds[sample];
    u32 length = bounds[sample + 1] - bounds[sample];
    uint2 best = bank == 0   ? scan_tile<2>(pages, text, length)
                 : bank == 1 ? scan_tile<3>(pages, text, length)
                 : bank == 2 ? scan_tile<5>(pages, text, length)
                             : scan_tile<7>(pages, text, length);
    for (u32 half = 0; half < 2; half++) {
        u32 feature = bank * filters + tile * TILE + 2 * threadIdx.x + half, peak = half ? best.y : best.x;
        values[sample * BANKS * filters + feature] = ((int)(peak >> 16) - 32768) * steps[feature];
        starts[sample * BANKS * filters + feature] = ~peak & 0xFFFF;
    }
}

extern "C" __global__ void scan_backward(const float* gradient, const u32* starts, const u8* texts, const u32* bounds,
                                         float* sums, u32 filters) {
    u32 feature = column_of_thread(), sample = blockIdx.y;
    if (feature >= BANKS * filters) return;
    u32 bank = feature / filters, index = sample * BANKS * filters + feature;
    const u8* window = texts + bounds[sample] + starts[index];
    for (u32 offset = 0; offset < WIDTHS[bank]; offset++) {
        u32 row = (FIRST_OFFSETS[bank] + offset) * ALPHABET + window[offset];
        atomicAdd(sums + row * filters + feature % filters, gradient[index]);
    }
}

extern "C" __global__ void bag(const float* table, const u32* rows, const float* weights, const u32* bounds,
                               float* output, u32 width) {
    u32 column = column_of_thread(), sample = blockIdx.y;
    if (column >= width) return;
    float sum = 0;
#pragma unroll 8
    for (u32 entry = bounds[sample]; entry < bounds[sample + 1]; entry++) {
        sum += weights[entry] * table[rows[entry] * width + column];
    }
    output[sample * width + column] = sum;
}

extern "C" __global__ void bag_backward(const float* gradient, const u32* rows, const float* weights,
                                        const u32* bounds, float* sums, u32 width) {
    u32 column = column_of_thread(), sample = blockIdx.y;
    if (column >= width) return;
    float value = gradient[sample * width + column];
    for (u32 entry = bounds[sample], end = bounds[sample + 1]; entry < end; entry++) {
        atomicAdd(sums + rows[entry] * width + column, weights[entry] * value);
    }
}

// A block takes WARP columns. Threads past the last column repeat it, because all must reach the reductions.
extern "C" __global__ void __launch_bounds__(1024)
standardise(const float* input, float* output, float* scales, u32 rows, u32 columns, float variance_floor) {
    u32 column = min(column_of_thread(), columns - 1);
    u32 first = threadIdx.y * columns + column, end = rows * columns, stride = WARP * columns;
    float sum = 0, squares = 0;
    for (u32 i = first; i < end; i += stride) sum += input[i];
    float mean = reduce_column<false>(sum) / rows;
    for (u32 i = first; i < end; i += stride) squares += (input[i] - mean) * (input[i] - mean);
    float scale = rsqrtf(reduce_column<false>(squares) / rows + variance_floor);
    for (u32 i = first; i < end; i += stride) output[i] = (input[i] - mean) * scale;
    scales[column] = scale;
}

extern "C" __global__ void __launch_bounds__(1024)
standardise_backward(const float* gradient, const float* output, const float* scales, float* result, u32 rows,
                     u32 columns) {
    u32 column = min(column_of_thread(), columns - 1);
    u32 first = threadIdx.y * columns + column, end = rows * columns, stride = WARP * columns;
    float sum = 0, products = 0;
    for (u32 i = first; i < end; i += stride) {
        sum += gradient[i];
        products += gradient[i] * output[i];
    }
    float mean = reduce_column<false>(sum) / rows, slope = reduce_column<false>(products) / rows;
    for (u32 i = first; i < end; i += stride) result[i] = (gradient[i] - mean - output[i] * slope) * scales[column];
}

extern "C" __global__ void dropout(const float* input, float* output, u32 count, u32 seed, u32 threshold, float scale) {
    u32 index = column_of_thread(), bits = seed + index;
    if (index >= count) return;
    bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
    output[index] = (bits ^ bits >> 16) >= threshold ? input[index] * scale : 0;
}

extern "C" __global__ void adam(float* weights, float2* moments, const float* gradient, u32 count, float mean_decay,
                                float square_decay, float shrink, float rate, float square_scale, float floor) {
    u32 i = column_of_thread();
    if (i >= count) return;
    float mean = moments[i].x * mean_decay + gradient[i] * (1 - mean_decay);
    float square = moments[i].y * square_decay + gradient[i] * gradient[i] * (1 - square_decay);
    moments[i] = make_float2(mean, square);
    weights[i] = weights[i] * shrink - rate * mean / (sqrtf(square * square_scale) + floor);
}
