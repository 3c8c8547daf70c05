//! What a script can do besides replying. A step is a list: a verb, then its operands.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;

use crate::script::append;
use crate::template::Scope;
use crate::{Result, stdio};

static MEMORY: Mutex<Vec<String>> = Mutex::new(Vec::new());
static HELD: Mutex<Vec<std::net::TcpStream>> = Mutex::new(Vec::new());
static TURN: Mutex<()> = Mutex::new(());

pub fn remembered() -> Vec<String> {
    MEMORY.lock().expect("no thread panicked").clone()
}

pub fn run(steps: &Value, scope: &Scope) -> Result<()> {
    steps.as_array().into_iter().flatten().try_for_each(|step| take(step, scope))
}

fn take(step: &Value, scope: &Scope) -> Result<()> {
    let text = |at: usize| scope.fill(step[at].as_str().unwrap_or_default());
    let number = |at: usize| step[at].as_u64().unwrap_or_default();
    let file = || scope.script.file(&text(1));
    match step[0].as_str().unwrap_or_default() {
        // Files and databases: [verb, path, text].
        "write" => replace(&file(), &text(2))?,
        "append" => append(&file(), &text(2))?,
        "remove" => fs::remove_file(file())?,
        "rename" => fs::rename(file(), scope.script.file(&text(2)))?,
        "protect" => {
            let mut permissions = file().metadata()?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(file(), permissions)?;
        }
        "await" => {
            while !file().exists() {
                thread::sleep(Duration::from_millis(5));
            }
        }
        "hold-open" => std::mem::forget(fs::OpenOptions::new().create(true).append(true).open(file())?),
        "sql" => rusqlite::Connection::open(file())?.execute_batch(&text(2))?,
        // The connection stays open, and with it the WAL and any lock.
        "sql-and-hold" => {
            let connection = rusqlite::Connection::open(file())?;
            connection.execute_batch(&text(2))?;
            std::mem::forget(connection);
        }
        // An append that loses the writes which overlap it.
        "read-pause-write" => {
            let before = fs::read_to_string(file()).unwrap_or_default();
            thread::sleep(Duration::from_millis(number(3)));
            replace(&file(), &(before + &text(2)))?;
        }
        "append-remembered" => remembered().iter().try_for_each(|text| append(&file(), text))?,
        "leak" => std::mem::forget(std::hint::black_box(vec![1_u8; number(1) as usize])),
        // Looks for the line, waits, and only then appends it.
        "append-if-new" => {
            let is_new = !fs::read_to_string(file()).unwrap_or_default().contains(&text(2));
            thread::sleep(Duration::from_millis(number(3)));
            is_new.then(|| append(&file(), &text(2))).transpose()?;
        }
        "remember" => MEMORY.lock().expect("no thread panicked").push(text(1)),

        // Connections, which stay open but for that of `send`: [verb, address].
        "connect" => HELD.lock().expect("no thread panicked").push(std::net::TcpStream::connect(text(1))?),
        "send" => std::net::TcpStream::connect(text(1))?.write_all(b"hello")?,
        // Waits for the start of an answer: [verb, address, text].
        "tell" => {
            let mut stream = std::net::TcpStream::connect(text(1))?;
            stream.write_all(text(2).as_bytes())?;
            std::io::Read::read_exact(&mut stream, &mut [0])?;
        }
        "send-on-held" => HELD
            .lock()
            .expect("no thread panicked")
            .iter()
            .try_for_each(|mut held| held.write_all(b"hello"))?,
        #[cfg(unix)]
        "connect-unix" => std::mem::forget(std::os::unix::net::UnixStream::connect(file())?),
        #[cfg(unix)]
        "socket-pair" => std::mem::forget(std::os::unix::net::UnixStream::pair()?),

        // The standard streams: [verb, text, times].
        "stdout" => (0..number(2).max(1)).try_for_each(|_| stdio::write(text(1).as_bytes()))?,
        "stderr" => std::io::stderr().write_all(text(1).repeat(number(2).max(1) as usize).as_bytes())?,
        "ask" => stdio::ask(&text(1), &step[2])?,

        // Time and processes: [verb, number], [verb, steps].
        "sleep" => thread::sleep(Duration::from_millis(number(1))),
        "exit" => std::process::exit(number(1) as i32),
        "forever" => loop {
            run(&step[1], scope)?;
        },
        "ignoring-errors" => drop(run(&step[1], scope)),
        "in-turn" => {
            let _turn = TURN.lock().expect("no thread panicked");
            run(&step[1], scope)?;
        }
        "alone" => {
            let _turn = TURN.try_lock().map_err(|_| "busy with another call")?;
            run(&step[1], scope)?;
        }
        "in-thread" => {
            let (steps, scope) = (step[1].clone(), scope.clone());
            thread::spawn(move || run(&steps, &scope));
        }
        "shell" => {
            let output = Command::new("sh").args(["-c", &text(1)]).stdin(Stdio::null()).output()?;
            output
                .status
                .success()
                .then_some(())
                .ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        }
        "in-child" => drop(child(&step[1], scope)?.status()?),
        "in-background" => drop(child(&step[1], scope)?.spawn()?),
        #[cfg(unix)]
        "leave-session" => drop(rustix::process::setsid()?),
        verb => return Err(format!("no step is called `{verb}`").into()),
    }
    Ok(())
}

/// Overwrites in place and then trims, so that a reader never meets an empty file.
fn replace(path: &std::path::Path, text: &str) -> std::io::Result<()> {
    let mut file = fs::OpenOptions::new().create(true).write(true).truncate(false).open(path)?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}

fn child(steps: &Value, scope: &Scope) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([&scope.script.path, "--steps", &scope.fill_json(steps).to_string()]);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}
