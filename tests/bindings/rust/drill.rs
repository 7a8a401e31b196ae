//! What the example does not show. test_languages.py says what each mode must leave.

use logctl::{fields, Options, Writer};

struct Mixed {
    flag: bool,
    small: i8,
    medium: i16,
    large: i64,
    glow: f32,
}

extern "C" fn callback() {
    panic!("planted");
}

fn main() -> logctl::Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let (path, mode) = (&arguments[1], arguments[2].as_str());
    let options =
        Options { flush_ms: 600_000, rollback_ticks: 4, overwrite: true, ..Options::default() };
    let mut log = Writer::open(path, options)?;
    match mode {
        "early" => panic!("planted"),
        "types" => {
            let layout = log.declare_struct(
                "t",
                &fields![Mixed: flag, small, medium, large, glow as COSMETIC],
            )?;
            let row =
                Mixed { flag: true, small: -2, medium: -300, large: -5_000_000_000, glow: 0.5 };
            let (table, hits) = (log.declare_table("t")?, log.declare_events("hit")?);
            let (pos, force) = (log.declare_key("t.pos")?, log.declare_key("hit.force")?);
            log.replace_rows(table, &[])?;
            log.set_structs(layout, Some(&[7]), &[row])?;
            log.set(pos, Some(&[7]), &[[1.0f64, 2.0, 3.0]])?;
            log.emit(hits, 2)?;
            log.set(force, None, &[3i32, 4])?;
            log.end_tick(0)?;
        }
        "misuse" => {
            let x = log.declare_key::<i32>("t.x")?;
            log.set(x, Some(&Vec::new()), &[])?;
            println!("{}", log.set(x, Some(&[1]), &[1, 2]).unwrap_err());
            println!("{}", log.declare_key::<f32>("t.x").err().unwrap());
            let mut other = Writer::open(format!("{path}.other"), options)?;
            assert!(other.set(x, None, &[1]).unwrap_err().message.contains("another writer"));
        }
        _ => {
            let x = log.declare_key::<i32>("t.x")?;
            log.end_tick(0)?;
            log.rewind_before(0)?;
            for tick in 0..10 {
                log.set(x, None, &[tick])?;
                log.end_tick(tick as u64)?;
            }
            log.set(x, None, &[-1])?;
            assert!(mode != "crash", "planted");
            match mode {
                "exit" => std::process::exit(3),
                "callback" => callback(),
                "caught" => assert!(std::panic::catch_unwind(|| panic!("planted")).is_err()),
                "closing" => {
                    let (sender, receiver) = std::sync::mpsc::channel();
                    std::thread::spawn(move || sender.send(()).map(|()| drop(log)));
                    receiver.recv().unwrap();
                    std::thread::sleep(std::time::Duration::from_micros(100));
                    std::process::exit(3);
                }
                _ => (),
            }
            log.rewind(7)?;
            log.set(x, None, &[80])?;
            log.end_tick(8)?;
            log.confirm(8)?;
            let hash = log.hash(8)?;
            assert_eq!(log.try_hash(8)?, Some(hash));
            println!("{hash:016x}");
        }
    }
    log.close()
}
