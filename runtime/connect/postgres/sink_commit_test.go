package postgres_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/postgres"
)

func TestGoingBackToAnOlderCheckpoint(t *testing.T) {
	db := newDatabase(t, plainItems)
	r := start[item](db, job{epoch: 10}).write(0, item{1, "a"})
	older := r.snapshot()
	db.must(r.write(0, item{2, "b"}).store())
	db.must(start[item](db, job{from: older, epoch: 20}).write(0, item{3, "c"}).store())
	db.wantItems(item{1, "a"}, item{2, "b"}, item{3, "c"})

	db.wantError(start[item](db, job{from: older, epoch: 15}).Err(), "clock is behind")
}

func TestRowsSurviveChangesBeforeTheRestart(t *testing.T) {
	db := newDatabase(t, plainItems)
	saved := start[item](db, job{}).write(0, item{1, "a"}, item{1, "b"}).snapshot()
	type changed struct {
		Size int64 `json:"size"`
		ID   int64 `json:"id"`
	}
	db.exec("DROP TABLE items; CREATE TABLE items (size int DEFAULT 7, id numeric PRIMARY KEY)")
	j := job{from: saved, opts: []postgres.SinkOption{postgres.Upsert("id")}}
	db.wantError(start[changed](db, j).Err(), `rows with the column "name"`, "add it again")

	db.exec("ALTER TABLE items ADD name varchar(9)")
	db.must(start[changed](db, j).write(0, changed{8, 2}).store())
	db.wantText("SELECT string_agg(items::text, ' ' ORDER BY id) FROM items", "(7,1,b) (8,2,)")
}

func TestEveryFormSurvivesAChangeOfType(t *testing.T) {
	type row struct {
		A, B, C int64
		D       float32
		E       float64
		F       bool
		G       time.Time
		H       []byte
		I       string
		J       *string
	}
	db := newDatabase(t, "CREATE TABLE items (a int2, b int4, c int8, d real, e float8, f bool, g timestamptz, h bytea, i text, j text)")
	saved := start[row](db, job{}).write(0, row{-1, -2, -3, 0.1, 0.2, true, time.Unix(1, 1000), []byte{1}, "\\N\t\r\n", nil}).snapshot()
	columns := regexp.MustCompile(`"form":"(\w+)"`).FindAllSubmatch(saved.Sections[0].Data, -1)
	var forms []string
	for _, c := range columns {
		forms = append(forms, string(c[1]))
	}
	if got, want := strings.Join(forms, " "), "int2 int4 int8 float4 float8 bool timestamptz bytea text text"; got != want {
		t.Errorf("the forms are %s, want %s", got, want)
	}
	db.exec("DROP TABLE items; CREATE TABLE items (j text, i text, h text, g text, f text, e text, d text, c text, b text, a text)")
	db.must(start[struct{ I string }](db, job{from: saved}).Err())
	db.wantText("SELECT concat_ws('|', a, b, c, d, e, f, g, h, i, j) FROM items", "-1|-2|-3|0.1|0.2|true|1970-01-01 00:00:01.000001+00|\\x01|\\N\t\r\n")
}

func TestTheStoredForms(t *testing.T) {
	db := newDatabase(t, plainItems)
	r := start[item](db, job{epoch: 7}).write(0, item{1, "a\tb"})
	section := r.snapshot().Sections[0]
	db.must(r.commit())
	lineage := db.text("SELECT lineage FROM topoc_commits")
	want := `postgres sink items [{"lineage":"L","epoch":7,"task":0,"checkpoint":1,"value":{"columns":[{"name":"id","form":"int8"},{"name":"name","form":"text"}],"rows":"AAIAAAAIAAAAAAAAAAEAAAADYQli"}}]`
	if got := section.State + " " + strings.Replace(string(section.Data), lineage, "L", 1); got != want {
		t.Errorf("the checkpoint has %s, want %s", got, want)
	}
	db.wantText("SELECT to_json(c) FROM topoc_commits c", `{"lineage":"`+lineage+`","task":0,"epoch":7,"checkpoint":1,"expires":null}`)
}

func TestTheCommitTableStaysSmall(t *testing.T) {
	db := newDatabase(t, plainItems)
	j := job{tasks: 2}
	for range 3 {
		r := start[item](db, j).write(0, item{}).write(1, item{})
		db.must(r.store())
		j.from = r.write(0, item{}).snapshot()
		db.must(start[item](db, job{noCheckpoints: true}).write(0, item{}).Close())
	}
	db.wantText("SELECT count(*) FROM topoc_commits", "2")

	killed := start[item](db, job{noCheckpoints: true}).write(0, item{})
	killed.Idle(0)
	db.must(start[item](db, job{noCheckpoints: true}).Err())
	db.wantText("SELECT count(*) FROM topoc_commits", "3")
	db.exec("UPDATE topoc_commits SET expires = expires - interval '25 hours'")
	db.must(start[item](db, job{noCheckpoints: true}).Err())
	db.wantText("SELECT count(*) FROM topoc_commits", "2")
}

func TestJobsStartAndWriteTogether(t *testing.T) {
	db := newDatabase(t, plainItems).with("default_transaction_isolation", "serializable", "pool_max_conns", "6")
	for range 3 {
		db.exec("DELETE FROM items; DROP TABLE IF EXISTS topoc_commits")
		var waits []func() error
		for range 6 {
			r := prepare[item](db, job{})
			waits = append(waits, inBackground(func() error { return r.begin().write(0, item{}).store() }))
		}
		var err error
		for _, wait := range waits {
			err = errors.Join(err, wait())
		}
		db.must(err)
		db.wantText("SELECT count(*) FROM items", "6")
	}
}

func TestCommitsAreDurableAndThePoolIsLeftAsItWas(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE items (id bigint, name text, mode text DEFAULT current_setting('synchronous_commit'))")
	db = db.with("synchronous_commit", "off", "pool_max_conns", "1")
	db.must(start[item](db, job{}).write(0, item{}).store())
	db.wantText("SELECT mode FROM items", "on")
	db.admin = db.pool
	db.wantText("SELECT current_setting('synchronous_commit') || ' ' || current_setting('lock_timeout')", "off 0")
}
