//! sqlx under `#[retry]`, against the PostgreSQL server that `RETRY_TEST_POSTGRES` names.

use std::io::Write as _;
use std::time::Duration;

use retry_runtime::{Class, Classify, Failure, retry};
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool, query, query_scalar};

use crate::ClosedPort;

/// Connects, or says that the test is skipped.
async fn database() -> Option<PgPool> {
    let Ok(url) = std::env::var("RETRY_TEST_POSTGRES") else {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        let notice = format!("SKIPPED {test}: set RETRY_TEST_POSTGRES to a PostgreSQL URL\n");
        // The test harness would hide `eprintln!`.
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    };
    Some(PgPool::connect(&url).await.unwrap())
}

#[tokio::test]
async fn a_serialization_failure_reruns_the_whole_transaction() {
    /// On the first attempt, someone else updates the row between this transaction's read and its write.
    #[retry(policy = "write")]
    async fn deposit(pool: &PgPool, table: &str, attempts: &mut u32) -> sqlx::Result<i32> {
        *attempts += 1;
        let add = |amount: i32| {
            AssertSqlSafe(format!(
                "UPDATE {table} SET balance = balance + {amount} RETURNING balance"
            ))
        };
        let mut transaction = pool
            .begin_with("BEGIN ISOLATION LEVEL SERIALIZABLE")
            .await?;
        query(AssertSqlSafe(format!("SELECT * FROM {table}")))
            .execute(&mut *transaction)
            .await?;
        if *attempts == 1 {
            query(add(100)).execute(pool).await?;
        }
        let balance = query_scalar(add(1)).fetch_one(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(balance)
    }
    let Some(pool) = database().await else { return };
    let table = format!("retry_test_account_{}", std::process::id());
    query(AssertSqlSafe(format!(
        "CREATE TABLE {table} AS SELECT 0 AS balance"
    )))
    .execute(&pool)
    .await
    .unwrap();
    let mut attempts = 0;
    let balance = deposit(&pool, &table, &mut attempts).await;
    query(AssertSqlSafe(format!("DROP TABLE {table}")))
        .execute(&pool)
        .await
        .unwrap();
    assert_eq!((balance.unwrap(), attempts), (101, 2));
}

#[tokio::test]
async fn a_killed_connection_is_retried_only_when_idempotent() {
    async fn killed_at_first(pool: &PgPool, attempts: &mut u32) -> sqlx::Result<()> {
        *attempts += 1;
        let sql = if *attempts == 1 {
            "SELECT pg_terminate_backend(pg_backend_pid())"
        } else {
            "SELECT 1"
        };
        query(sql).execute(pool).await.map(drop)
    }
    #[retry(policy = "read")]
    async fn read(pool: &PgPool, attempts: &mut u32) -> sqlx::Result<()> {
        killed_at_first(pool, attempts).await
    }
    #[retry(policy = "write")]
    async fn write(pool: &PgPool, attempts: &mut u32) -> sqlx::Result<()> {
        killed_at_first(pool, attempts).await
    }
    let Some(pool) = database().await else { return };
    let (mut reads, mut writes) = (0, 0);
    read(&pool, &mut reads).await.unwrap();
    let error = write(&pool, &mut writes).await.unwrap_err();
    assert_eq!(
        (error.classify().class(), reads, writes),
        (Class::Unavailable, 2, 1)
    );
}

#[tokio::test]
async fn a_connection_killed_while_idle_stays_unavailable() {
    let Some(pool) = database().await else { return };
    let mut victim = pool.acquire().await.unwrap().detach();
    let pid: i32 = query_scalar("SELECT pg_backend_pid()")
        .fetch_one(&mut victim)
        .await
        .unwrap();
    query("SELECT pg_terminate_backend($1, 10000)")
        .bind(pid)
        .execute(&pool)
        .await
        .unwrap();
    // First the server's farewell, then the closed socket.
    for _ in 0..2 {
        let error = query("SELECT 1").execute(&mut victim).await.unwrap_err();
        assert_eq!(error.classify().class(), Class::Unavailable, "{error}");
    }
}

#[tokio::test]
async fn errors_raised_by_the_server() {
    #[derive(Debug, thiserror::Error)]
    #[error(transparent)]
    struct Opaque(sqlx::Error);

    let Some(pool) = database().await else { return };
    let raise = |condition| format!("DO $$ BEGIN RAISE {condition}; END $$");
    for (sql, class) in [
        ("SELEC 1".to_owned(), Class::Permanent),
        ("SELECT 1 / 0".to_owned(), Class::Permanent),
        (
            "SET LOCAL statement_timeout = 10; SELECT pg_sleep(10)".to_owned(),
            Class::Timeout,
        ),
        (raise("unique_violation"), Class::Permanent),
        (raise("deadlock_detected"), Class::Conflict),
        (raise("lock_not_available"), Class::Conflict),
        (raise("too_many_connections"), Class::Throttled),
        (raise("cannot_connect_now"), Class::Unreachable),
        (raise("statement_completion_unknown"), Class::Unavailable),
        (raise("transaction_resolution_unknown"), Class::Unavailable),
        (raise("protocol_violation"), Class::Permanent),
        (raise("database_dropped"), Class::Permanent),
        (
            raise("transaction_integrity_constraint_violation"),
            Class::Permanent,
        ),
    ] {
        let error = sqlx::raw_sql(AssertSqlSafe(sql.clone()))
            .execute(&pool)
            .await
            .unwrap_err();
        assert_eq!(error.classify().class(), class, "{sql}");
        assert_eq!(
            retry_runtime::classify(&Opaque(error)).class(),
            class,
            "{sql}"
        );
    }
}

#[tokio::test]
async fn errors_raised_by_sqlx_after_the_statement_ran_may_have_applied() {
    let Some(pool) = database().await else { return };
    let fail = async |sql| {
        query_scalar::<_, i32>(sql)
            .fetch_one(&pool)
            .await
            .unwrap_err()
            .classify()
    };
    assert_eq!(
        fail("SELECT 1 WHERE false").await,
        Failure::missing().with_perhaps_applied()
    );
    assert_eq!(
        fail("SELECT 'one'").await,
        Failure::permanent().with_perhaps_applied()
    );
}

#[tokio::test]
async fn a_server_that_is_down_was_sent_nothing() {
    let closed = ClosedPort::new();
    let url = format!("postgres://nobody@{}/nothing", closed.address);
    assert_eq!(
        PgConnection::connect(&url).await.unwrap_err().classify(),
        Failure::unreachable()
    );

    let pool = PgPoolOptions::new()
        .acquire_timeout(Duration::from_millis(50))
        .connect(&url);
    assert_eq!(
        anyhow::Error::new(pool.await.unwrap_err()).classify(),
        Failure::throttled()
    );
}
