-- A key and a definition for each thing that a user has made. Object ids below 16384 are built in.
WITH own AS (SELECT oid, nspname, nspowner, nspacl FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'),
relation AS (SELECT c.* FROM pg_class c JOIN own ON own.oid = c.relnamespace)
SELECT c.oid::regclass::text, 'CREATE ' || CASE c.relkind
    WHEN 'S' THEN 'SEQUENCE'
    WHEN 'v' THEN 'VIEW AS' || pg_get_viewdef(c.oid)
    WHEN 'm' THEN 'MATERIALIZED VIEW AS' || pg_get_viewdef(c.oid)
    WHEN 'i' THEN substr(pg_get_indexdef(c.oid), 8)
    WHEN 'I' THEN substr(pg_get_indexdef(c.oid), 8)
    ELSE format('TABLE (%s)', (
      SELECT string_agg(concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
        CASE WHEN attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid),
        'GRANTS ' || attacl::text), ', ' ORDER BY attnum)
      FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped))
  END || concat(' OWNER ', c.relowner::regrole, ' GRANTS ' || c.relacl::text, ' WITH ' || c.reloptions::text,
    CASE WHEN c.relrowsecurity THEN ' ROW SECURITY' END)
FROM relation c
UNION ALL SELECT 'schema ' || nspname, concat('CREATE SCHEMA OWNER ', nspowner::regrole, ' GRANTS ' || nspacl::text) FROM own
UNION ALL SELECT format('constraint %I on %s', conname, conrelid::regclass), 'CREATE ' || pg_get_constraintdef(oid)
  FROM pg_constraint WHERE conrelid IN (SELECT oid FROM relation)
UNION ALL SELECT format('trigger %I on %s', tgname, tgrelid::regclass), concat(pg_get_triggerdef(oid), ' STATE ', tgenabled)
  FROM pg_trigger WHERE NOT tgisinternal AND tgrelid IN (SELECT oid FROM relation)
UNION ALL SELECT format('policy %I on %s.%s', policyname, schemaname, tablename), concat_ws(' ', 'CREATE POLICY', cmd, roles, qual, with_check)
  FROM pg_policies
UNION ALL SELECT 'function ' || oid::regprocedure::text, concat('CREATE FUNCTION ', prosrc, ' OWNER ', proowner::regrole,
    ' GRANTS ' || proacl::text, ' SET ' || proconfig::text, CASE WHEN prosecdef THEN ' SECURITY DEFINER' END)
  FROM pg_proc WHERE pronamespace IN (SELECT oid FROM own)
UNION ALL SELECT 'type ' || t.oid::regtype::text,
    concat('CREATE TYPE ', (SELECT string_agg(enumlabel, ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
  FROM pg_type t WHERE typtype IN ('e', 'd', 'r') AND typnamespace IN (SELECT oid FROM own)
UNION ALL SELECT 'extension ' || extname, 'CREATE EXTENSION ' || extversion FROM pg_extension
UNION ALL SELECT 'comment on ' || pg_describe_object(classoid, objoid, objsubid), description
  FROM pg_description WHERE objoid >= 16384
UNION ALL SELECT 'role ' || rolname, (to_jsonb(r) - 'oid')::text FROM pg_roles r WHERE rolname !~ '^pg_'
UNION ALL SELECT format('role %s in %s', member::regrole, roleid::regrole), 'member' FROM pg_auth_members
UNION ALL SELECT 'database ' || datname, concat('CREATE DATABASE OWNER ', datdba::regrole, ' GRANTS ' || datacl::text)
  FROM pg_database
UNION ALL SELECT format('rule %I on %s.%s', rulename, schemaname, tablename), definition FROM pg_rules WHERE schemaname <> 'pg_catalog'
UNION ALL SELECT format('default privileges of %s in %s for %s', defaclrole::regrole, defaclnamespace::regnamespace, defaclobjtype), defaclacl::text
  FROM pg_default_acl
UNION ALL SELECT concat('settings', ' of ' || nullif(setrole, 0)::regrole, ' in ' || datname), setconfig::text
  FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase
