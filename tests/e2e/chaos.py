"""Small chaotic programs. Each yields its keys at every step; `other` sums in another order."""
import numpy as np


def lattice(random, real, other, cells=64, skip_at=None):
    """Coupled logistic maps on a ring. At `skip_at`, its halves see each other's old edges."""
    u = old = random.uniform(0.1, 0.9, cells).astype(real)
    for step in range(10**6):
        f = real(3.9) * u * (1 - u)
        left, right = np.roll(f, 1), np.roll(f, -1)
        if step == skip_at:
            left[cells // 2], right[cells // 2 - 1] = old[cells // 2 - 1], old[cells // 2]
        left, own, right, old = real(0.1) * left, real(0.8) * f, real(0.1) * right, f
        u = left + (own + right) if other else (left + own) + right
        yield {"u": u}


def bodies(random, real, other, count=12):
    """Gravity with close encounters, with a total momentum that is all round-off."""
    x, v = (random.normal(size=(count, 3)).astype(real) * real(size) for size in (1, 0.3))
    v -= v.mean(axis=0)
    while True:
        apart = x[None] - x[:, None]
        pulls = apart / ((apart * apart).sum(axis=2, keepdims=True) + real(0.01)) ** real(1.5)
        force = (pulls[:, ::-1] if other else pulls).sum(axis=1) / count
        v = v + real(0.05) * force
        x = x + real(0.05) * v
        yield {"x": x[:, 0], "v": v[:, 0], "force": force[:, 0],
               "momentum": np.full(count, v[:, 0].mean())}


def lorenz(random, real, other):
    x, y, z = random.uniform(1, 20, 3).astype(real)
    dt, ten, rho, beta = map(real, (0.01, 10, 28, 8 / 3))
    while True:
        dy = x * rho - x * z - y if other else x * (rho - z) - y
        x, y, z = x + dt * ten * (y - x), y + dt * dy, z + dt * (x * y - beta * z)
        yield {"x": np.array([x]), "y": np.array([y]), "z": np.array([z])}


def balls(random, real, other, count=16):
    """Hard discs in a box. Round-off decides in the end at which step two of them touch."""
    x = random.uniform(0, 1, (count, 2)).astype(real)
    v = random.normal(size=(count, 2)).astype(real)
    hits = np.zeros(count, np.int32)
    while True:
        x = (x + real(0.004) * v) + real(0.006) * v if other else x + real(0.01) * v
        v = np.where((x < 0) & (v < 0) | (x > 1) & (v > 0), -v, v)
        apart = x[:, None] - x[None]
        squares = (apart * apart).sum(axis=2)
        for i, j in np.argwhere(np.triu(squares < 0.01, 1)):
            closing = (v[i] - v[j]) @ apart[i, j] / squares[i, j]
            if closing < 0:
                v[i], v[j] = v[i] - closing * apart[i, j], v[j] + closing * apart[i, j]
                hits[[i, j]] += 1
        yield {"x": x[:, 0], "y": x[:, 1], "vx": v[:, 0], "hits": hits.copy()}
