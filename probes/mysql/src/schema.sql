-- Each query gives a key and a definition for each thing of one kind that a user has made.
SELECT CONCAT('database ', schema_name), 'CREATE DATABASE'
  FROM information_schema.schemata WHERE schema_name NOT IN SYSTEM;
SELECT CONCAT(table_schema, '.', table_name),
    CONCAT('CREATE TABLE (', GROUP_CONCAT(CONCAT_WS(' ', column_name, column_type, IF(is_nullable = 'NO', 'NOT NULL', NULL),
      CONCAT('DEFAULT ', column_default), NULLIF(extra, ''), NULLIF(column_comment, '')) ORDER BY ordinal_position SEPARATOR ', '), ')')
  FROM information_schema.columns WHERE table_schema NOT IN SYSTEM GROUP BY table_schema, table_name;
SELECT CONCAT('options of ', table_schema, '.', table_name), CONCAT_WS(' ', 'CREATE', engine, table_collation, NULLIF(table_comment, ''))
  FROM information_schema.tables WHERE table_schema NOT IN SYSTEM;
SELECT CONCAT('index ', index_name, ' on ', table_schema, '.', table_name),
    CONCAT('CREATE ', IF(MAX(non_unique), '', 'UNIQUE '), 'INDEX (', IFNULL(GROUP_CONCAT(column_name ORDER BY seq_in_index), ''), ')')
  FROM information_schema.statistics WHERE table_schema NOT IN SYSTEM GROUP BY table_schema, table_name, index_name;
SELECT CONCAT('constraint ', constraint_name, ' on ', table_schema, '.', table_name), CONCAT('CREATE ', constraint_type)
  FROM information_schema.table_constraints WHERE table_schema NOT IN SYSTEM;
SELECT CONCAT('view ', table_schema, '.', table_name), CONCAT('CREATE VIEW AS ', view_definition)
  FROM information_schema.views WHERE table_schema NOT IN SYSTEM;
SELECT CONCAT(LOWER(routine_type), ' ', routine_schema, '.', routine_name), CONCAT_WS(' ', 'CREATE', security_type, routine_definition)
  FROM information_schema.routines WHERE routine_schema NOT IN SYSTEM;
SELECT CONCAT('trigger ', trigger_schema, '.', trigger_name),
    CONCAT_WS(' ', 'CREATE TRIGGER', action_timing, event_manipulation, event_object_table, action_statement)
  FROM information_schema.triggers WHERE trigger_schema NOT IN SYSTEM;
SELECT CONCAT('event ', event_schema, '.', event_name),
    CONCAT_WS(' ', 'CREATE EVENT', status, execute_at, interval_value, interval_field, event_definition)
  FROM information_schema.events;
SELECT CONCAT('grants of ', grantee), GROUP_CONCAT(privilege_type ORDER BY privilege_type)
  FROM information_schema.user_privileges GROUP BY grantee;
SELECT CONCAT('grants of ', grantee, ' on ', table_schema), GROUP_CONCAT(privilege_type ORDER BY privilege_type)
  FROM information_schema.schema_privileges GROUP BY grantee, table_schema;
SELECT CONCAT('grants of ', grantee, ' on ', table_schema, '.', table_name), GROUP_CONCAT(privilege_type ORDER BY privilege_type)
  FROM information_schema.table_privileges GROUP BY grantee, table_schema, table_name;
-- Optional. Too little of the hash to guess a password by.
SELECT CONCAT('password of ', user, '@', host), CONCAT('h', LEFT(SHA2(authentication_string, 256), 6)) FROM mysql.user;
-- Optional, and only in MySQL.
SELECT CONCAT('setting ', variable_name), CONCAT('h', LEFT(SHA2(variable_value, 256), 6))
  FROM performance_schema.global_variables JOIN performance_schema.variables_info USING (variable_name)
  WHERE variable_source IN ('DYNAMIC', 'PERSISTED');
-- Optional, and only in MariaDB.
SELECT CONCAT('setting ', variable_name), CONCAT('h', LEFT(SHA2(global_value, 256), 6))
  FROM information_schema.system_variables WHERE global_value_origin = 'SQL';
