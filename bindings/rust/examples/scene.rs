//! Bodies fall on a plate, and warm it. usage: scene LOG [bug]

use logctl::{fields, Options, Writer};
use std::collections::HashSet;

struct Body {
    id: i32,
    pos: [f32; 2],
    speed: f64,
}

fn main() -> logctl::Result<()> {
    let path = std::env::args().nth(1).expect("usage: scene LOG [bug]");
    let has_bug = std::env::args().nth(2).is_some();
    let mut bodies =
        [1, 2, 3, 4, 5].map(|i| Body { id: 10 * i, pos: [i as f32, 100.0], speed: 0.0 });
    let mut heat = [0.0; 12];

    let mut log = Writer::open(path, Options { overwrite: true, ..Options::default() })?;
    let body = log.declare_struct("body", &fields![Body: id as RID, pos, speed])?;
    let plate = log.declare_key::<f64>("plate.heat")?;
    for tick in 0..20 {
        for body in &mut bodies {
            body.speed += 0.25 * f64::from(body.id / 10);
            body.pos[1] -= body.speed as f32;
        }
        log.replace_structs(body, None, &bodies)?;
        log.end_phase("fall")?;

        heat[tick % 3 * 4 + tick % 4] += bodies[0].speed;
        if has_bug && tick == 12 {
            let any: HashSet<u32> = (1..100_000).collect();
            heat[0] += any.into_iter().next().map_or(0.0, f64::from);
        }
        log.set(plate, None, &heat)?;
        log.end_tick(tick as u64)?;
    }
    log.close()
}
