-- Each table that holds rows: its name, whether it is foreign, an expression for a row's key, and
-- two for a table that is too large to list: its steady columns, and the means of its times.
SELECT c.oid::regclass, c.relkind = 'f',
  coalesce(
    (SELECT 'concat_ws('','', ' || string_agg('t.' || quote_ident(a.attname), ', ' ORDER BY a.attnum) || ')'
     FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
     WHERE i.indrelid = c.oid AND i.indisprimary),
    't.ctid'),
  'ROW(' || concat_ws(', ', '0', string_agg(CASE WHEN k.is_time THEN k.col || ' IS NULL' ELSE k.col END, ', ' ORDER BY a.attnum)
    FILTER (WHERE NOT k.is_generated_id)) || ')',
  coalesce(string_agg(format(', %L, avg(extract(epoch FROM %s)::numeric(40, 18)) FILTER (WHERE isfinite(%2$s))', a.attname, k.col), ''
    ORDER BY a.attnum) FILTER (WHERE k.is_time), '')
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
CROSS JOIN LATERAL (
  SELECT 't.' || quote_ident(a.attname) AS col,
    a.atttypid IN ('timestamp'::regtype, 'timestamptz'::regtype) AS is_time,
    a.attname = 'id' AND (a.atthasdef OR a.attidentity <> '') AS is_generated_id
) k
WHERE c.relkind IN ('r', 'm', 'f') AND c.relispopulated AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
GROUP BY c.oid, c.relkind
