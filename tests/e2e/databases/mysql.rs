//! The `mysql` probe, on MySQL and on MariaDB.

use super::*;

/// `server` is `mysqld` or `mariadbd`, and `install` the words that make its folder.
fn database(install: &[&str], server: &str, options: &[&str]) -> Database {
    let (scratch, port) = (Scratch::new(), free_port());
    let data = format!("--datadir={}", scratch.path("state/data").display());
    Run::of(scratch.command(install[0]).args(["--no-defaults", "--user=root", &data]).args(&install[1..]))
        .exits(0);
    let start = format!(
        "CREATE DATABASE IF NOT EXISTS app;\nCREATE USER IF NOT EXISTS app IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO app WITH GRANT OPTION;\n"
    );
    let start = format!("--init-file={}", scratch.write("state/start.sql", start).display());
    let command = [
        server,
        "--no-defaults",
        "--user=root",
        &data,
        &start,
        &format!("--port={port}"),
        "--socket=s",
        "--bind-address=127.0.0.1",
    ];
    Database {
        command: command.iter().chain(options).map(|word| word.to_string()).collect(),
        url: format!("mysql://app:{PASSWORD}@127.0.0.1:{port}/app"),
        client: format!("MYSQL_PWD={PASSWORD} mariadb --no-defaults -h 127.0.0.1 -P {port} -u app app -e"),
        scratch,
        port,
    }
}

fn mariadb() -> Database {
    database(
        &["mariadb-install-db", "--skip-test-db", "--innodb-log-file-size=4M"],
        "mariadbd",
        &["--innodb-log-file-size=4M"],
    )
}

fn mysql() -> Database {
    let small = "--innodb-redo-log-capacity=8M";
    let mut database =
        database(&["mysqld", "--initialize-insecure", small], "mysqld", &["--mysqlx=OFF", small]);
    database.client = database.client.replace("mariadb", "mysql");
    database
}

const NOTES: &str = r#""CREATE TABLE notes (id int AUTO_INCREMENT PRIMARY KEY, text text, hits int, picture blob);
    INSERT INTO notes VALUES (1, 'tea', 0, x'00ff')""#;
const MANY: &str = r#""CREATE TABLE notes (id int PRIMARY KEY, hits int); INSERT INTO notes SELECT seq, 0 FROM seq_1_to_6000""#;

fn judges(seed: &str, statement: &str, verdict: &str, codes: &[&str], evidence: &str) {
    mariadb().judges(seed, &format!("\"{statement}\""), verdict, codes, evidence);
}

cases! { judges:
    #[ignore = "needs MariaDB"]
    a_new_row(NOTES, "INSERT INTO notes (text) VALUES ('jam')", "FAIL", PILES_UP, "app.notes[3]");
    #[ignore = "needs MariaDB"]
    an_update_to_one_value(NOTES, "UPDATE notes SET text = 'jam'", "PASS", &[], "app.notes[1]#/text");
    #[ignore = "needs MariaDB"]
    one_of_many_rows(MANY, "UPDATE notes SET hits = hits + 1 WHERE id = 7", "FAIL", PILES_UP, "app.notes (summary)");
    #[ignore = "needs MariaDB"]
    a_new_user("", "CREATE USER guest{{call}}", "FAIL", PILES_UP, "guest2");
}

#[test]
#[ignore = "needs MySQL"]
fn mysql_is_read_with_a_password_that_it_has_not_cached_and_no_tls() {
    let mut database = mysql();
    database.url += "?ssl-mode=DISABLED";
    database.judges("", r#""CREATE TABLE t{{call}} (n int)""#, "FAIL", PILES_UP, "app.t2");
}

#[test]
#[ignore = "needs MariaDB"]
fn a_wrong_password_is_a_gap() {
    let mut database = mariadb();
    database.url = database.url.replace(PASSWORD, "another-password");
    database.judges("", r#""SELECT 1""#, "INDETERMINATE", GAP, "Access denied");
}
