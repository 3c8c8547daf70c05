// A hookproof state probe: snapshots a CSV table, one entry for each row.
package export_hookproof_audit_snapshot

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	wit "go.bytecodealliance.org/pkg/wit/types"
	snapshot "wit_component/hookproof_audit_snapshot"
)

const usage = `pass {"path": "/absolute/path/table.csv", "id": "the id column"}`

var (
	succeed = wit.Ok[[]snapshot.Entry, snapshot.Failure]
	fail    = wit.Err[[]snapshot.Entry, snapshot.Failure]
)

func Take(config string) wit.Result[[]snapshot.Entry, snapshot.Failure] {
	var settings struct{ Path, ID string }
	if json.Unmarshal([]byte(config), &settings) != nil || !path.IsAbs(settings.Path) {
		return fail(snapshot.MakeFailureBadConfig(usage))
	}
	content, err := os.ReadFile(settings.Path)
	if err != nil {
		// An empty snapshot would pass for "nothing changed".
		advice := fmt.Sprintf("%v; check `path`, and add its folder to `grants.read`", err)
		return fail(snapshot.MakeFailureDenied(advice))
	}
	// What crosses to the host must be UTF-8.
	rows, err := csv.NewReader(strings.NewReader(strings.ToValidUTF8(string(content), "?"))).ReadAll()
	if err != nil {
		return fail(snapshot.MakeFailureOther(err.Error()))
	}
	if len(rows) == 0 {
		return succeed(nil)
	}
	header, id := rows[0], 0
	if settings.ID != "" {
		if id = slices.Index(header, settings.ID); id < 0 {
			return fail(snapshot.MakeFailureBadConfig(fmt.Sprintf("`id` must be one of %q", header)))
		}
	}

	entries := []snapshot.Entry{{Key: "header", Value: strings.Join(header, ",")}}
	seen := map[string]int{}
	for _, row := range rows[1:] {
		fields := map[string]string{}
		for column, name := range header {
			fields[name] = row[column]
		}
		value, _ := json.Marshal(fields) // A map of strings always encodes.
		key := header[id] + "=" + row[id]
		// Keys must be unique, and a row that is stored twice must show.
		if seen[key]++; seen[key] > 1 {
			key = fmt.Sprintf("%s (%d)", key, seen[key])
		}
		entries = append(entries, snapshot.Entry{Key: key, Value: string(value)})
	}
	return succeed(entries)
}
