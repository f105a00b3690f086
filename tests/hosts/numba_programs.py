"""Prints the results of some Numba programs, and their times on standard error.

With the path of liblathe-ir.so as its argument, Lathe compiles them.
"""

import hashlib
import sys
import time
import warnings

import lathe_numba
import numpy as np

if len(sys.argv) > 1:
    lathe_numba.install(sys.argv[1])
    warnings.simplefilter("always", lathe_numba.Refusal)

from numba import njit, prange, typed


@njit
def mandelbrot(size):
    image = np.zeros((size, size), np.int32)
    for y in range(size):
        for x in range(size):
            c, z = complex(3 * x / size - 2, 2 * y / size - 1), 0j
            while image[y, x] < 100 and abs(z) < 2:
                z = z * z + c
                image[y, x] += 1
    return image


@njit
def heat(size):
    grid = np.arange(size * size).reshape(size, size) % 17 * 1.0
    for _ in range(60):
        grid[1:-1, 1:-1] = (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:]) / 3
    return grid


@njit
def sort(size):
    np.random.seed(1)
    return np.argsort(np.random.random(size * size))


@njit
def words(size):
    counts = typed.Dict()
    for number in range(size * 200):
        word = str(number * number % 1009).replace("1", "one").upper()
        if word in counts:
            counts[word] += 1
        else:
            counts[word] = 1
    sizes = [count * len(word) for word, count in counts.items()]
    return np.asarray(sizes)


@njit(parallel=True)
def product(size):
    matrix = (np.arange(size * size).reshape(size, size) % 7).astype(np.float32)
    result = np.zeros_like(matrix)
    for i in prange(size):
        for k in range(size):
            for j in range(size):
                result[i, j] += matrix[i, k] * matrix[k, j]
    return result


@njit
def sieve(size):
    flags = np.ones(size * size * 20, np.bool_)
    for number in range(2, size * 5):
        if flags[number]:
            flags[number * number :: number] = False
    try:
        if flags[91 * size // size]:
            return np.zeros(1, np.int64)
        raise ValueError("composite")
    except Exception:  # noqa: BLE001: Numba catches nothing narrower.
        return np.flatnonzero(flags)


first = later = 0.0
for program in (mandelbrot, heat, sort, words, product, sieve):
    start = time.process_time()
    program(8)
    compiled = time.process_time()
    for _ in range(5):
        result = program(500)
    first += compiled - start
    later += time.process_time() - compiled
    print(program.__name__, hashlib.sha256(result.tobytes()).hexdigest())
print(f"first calls {first:.2f} s, runs {later:.2f} s", file=sys.stderr)
