package postgres_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/testservers"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
)

type everything struct {
	User    string             `json:"user"`
	End     time.Time          `json:"end"`
	OrderID uint64             `json:"orderId"`
	Small   int32              `json:"small"`
	Ratio   float32            `json:"ratio"`
	Total   *float64           `json:"total"`
	Paid    bool               `json:"paid"`
	Took    time.Duration      `json:"took"`
	Raw     []byte             `json:"raw"`
	Tags    []string           `json:"tags"`
	Counts  map[string][]int64 `json:"counts"`
	At      point              `json:"at"`
}

// follow runs the statement that an error ends with.
func (db database) follow(err error) {
	db.Helper()
	_, rest, found := strings.Cut(fmt.Sprint(err), "CREATE TABLE")
	if !found {
		db.Fatalf("got the error %v, want one with a CREATE TABLE", err)
	}
	db.exec("CREATE TABLE" + rest)
}

func TestTheSuggestedTableFits(t *testing.T) {
	db := newDatabase(t)
	schema := db.text("SELECT current_schema()")
	for name, made := range map[string]string{
		"order":                  `"order"`,
		"Sales Été":              `"Sales Été"`,
		`a"; DROP TABLE b; --%s`: `"a""; DROP TABLE b; --%s"`,
		"a.b.c":                  `"a.b.c"`,
		schema + ".Inside":       `"Inside"`,
		schema + `."with.dot"`:   `"with.dot"`,
	} {
		j := job{table: name, opts: []postgres.SinkOption{postgres.Upsert("user", "end")}}
		err := start[everything](db, j).Err()
		db.wantError(err, "does not exist", `PRIMARY KEY ("user", "end")`)
		db.follow(err)
		db.must(start[everything](db.with("client_encoding", "LATIN1"), j).write(0, everything{}, everything{OrderID: 1 << 63}).store())
		db.wantText(`SELECT "orderId" FROM `+made, "9223372036854775808")
	}
}

func TestStartsThatAreRefused(t *testing.T) {
	db := newDatabase(t)
	upsert := with(postgres.Upsert("id"))
	for _, c := range []struct {
		columns string
		job     job
		words   []string
	}{
		{"id boolean", job{}, []string{`"id" has the type boolean`, `no column "name"`, "CREATE TABLE"}},
		{"id bigint, name text, more int NOT NULL", job{}, []string{`"more" is NOT NULL`, "CREATE TABLE"}},
		{"id bigint, name text GENERATED ALWAYS AS ('a') STORED", job{}, []string{`"name" is generated`}},
		{`id bigint, "Name" text, "NAME" text`, job{}, []string{`no column "name"`}},
		{"id bigint, name text", upsert, []string{`unique index on just ("id")`, `PRIMARY KEY ("id")`}},
		{"id bigint, name text, UNIQUE (id, name)", upsert, []string{"unique index on just"}},
		{"id bigint UNIQUE DEFERRABLE, name text", upsert, []string{"deferrable"}},
		{"id bigint, name text", with(postgres.Upsert("key")), []string{`no field "key"; it has "id", "name"`}},
		{"id bigint, name text", with(postgres.Upsert("id", "ID")), []string{"id twice"}},
		{"id bigint, name text", with(postgres.Upsert()), []string{"needs the fields"}},
		{"id bigint, name text", with(postgres.OnRefused(nil)), []string{"is nil"}},
		{"id bigint, name text", with(postgres.CommitTable("")), []string{"not a name"}},
		{"id bigint, name text", with(postgres.CommitTable("items")), []string{"is not a commit table"}},
		{"id bigint, name text", job{table: "ite\x00ms"}, []string{"not a name"}},
		{"id bigint PRIMARY KEY, name text", job{table: "items_pkey"}, []string{"neither a table"}},
	} {
		db.exec("DROP TABLE IF EXISTS items; CREATE TABLE items (" + c.columns + ")")
		db.wantError(start[item](db, c.job).Err(), c.words...)
	}
	db.wantText("SELECT to_regclass('topoc_commits')", "NULL")
	db.pool = nil
	db.wantError(start[item](db, job{}).Err(), "the pool is nil")
}

func TestFieldsFindTheirColumns(t *testing.T) {
	type names struct {
		Exact  int64 `json:"userId"`
		Folded int64 `json:"orderId"`
		Snake  int64 `json:"placedAt"`
		Long   int64 `json:"a123456789b123456789c123456789d123456789e123456789f123456789G123456789"`
	}
	db := newDatabase(t, `CREATE TABLE items (placed_at int, userid int, "userId" int, orderId int UNIQUE, order_id int,
		a123456789b123456789c123456789d123456789e123456789f123456789G123456789 int)`)
	db.must(start[names](db, job{table: "Items", opts: []postgres.SinkOption{postgres.Upsert("orderId")}}).write(0, names{1, 2, 3, 4}).store())
	db.wantText("SELECT items FROM items", "(3,,1,2,,4)")

	type twins struct {
		A int64 `json:"orderid"`
		B int64 `json:"orderId"`
	}
	db.wantError(start[twins](db, job{}).Err(), `orderid and orderId would both go to the column "orderid"`)
}

func TestKindsOfTable(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]string{
		"more columns": `CREATE DOMAIN filled AS int NOT NULL DEFAULT 1;
			CREATE TABLE items (n serial, gone int, name text, at timestamptz NOT NULL DEFAULT now(), id int UNIQUE, free text, d filled,
				twice int NOT NULL GENERATED ALWAYS AS (2 * id) STORED, own int GENERATED ALWAYS AS IDENTITY);
			ALTER TABLE items DROP gone`,
		"identity": "CREATE TABLE items (id bigint GENERATED ALWAYS AS IDENTITY (START 100) PRIMARY KEY, name text)",
		"partitions": `CREATE TABLE items (id bigint PRIMARY KEY, name text) PARTITION BY RANGE (id);
			CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (2); CREATE TABLE high PARTITION OF items DEFAULT`,
		"view": "CREATE TABLE base (k bigint PRIMARY KEY, v text); CREATE VIEW items AS SELECT k AS id, v AS name FROM base",
		"filled by a trigger": `CREATE TABLE items (id bigint PRIMARY KEY, name text, size int NOT NULL);
			CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.size = length(NEW.name); RETURN NEW; END $$;
			CREATE TRIGGER fill BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION fill()`,
	} {
		t.Run(name, func(t *testing.T) {
			db := newDatabase(t, create)
			db.must(start[item](db, job{}).write(0, item{1, "a"}, item{2, "b"}).store())
			db.must(start[item](db, with(postgres.Upsert("id"))).write(0, item{2, "c"}, item{3, "d"}).store())
			db.wantItems(item{1, "a"}, item{2, "c"}, item{3, "d"})
		})
	}
}

// newUser returns a database whose sinks log in as a user who can only see the schema.
func (db database) newUser() (_ database, name string) {
	name = testservers.UniqueName()
	db.exec(fmt.Sprintf("CREATE USER %[1]s PASSWORD 'secret'; GRANT USAGE ON SCHEMA %[2]s TO %[1]s", name, db.text("SELECT current_schema()")))
	db.Cleanup(func() { db.exec(fmt.Sprintf("DROP OWNED BY %[1]s; DROP USER %[1]s", name)) })
	db.url.User = url.UserPassword(name, "secret")
	return db.reconnected(), name
}

func (db database) newUserWhoMayWrite() database {
	db, user := db.newUser()
	db.exec(fmt.Sprintf("GRANT INSERT ON items TO %[1]s; GRANT CREATE ON SCHEMA %[2]s TO %[1]s", user, db.text("SELECT current_schema()")))
	return db
}

func TestTheDocumentedPermissionsAreEnough(t *testing.T) {
	db, user := newDatabase(t, keyedItems).newUser()
	own := postgres.CommitTable("Our Commits")
	db.wantError(start[item](db, with(own)).Err(), "lacks a permission", "table items")

	db.exec("GRANT INSERT ON items TO " + user)
	err := start[item](db, with(own)).Err()
	db.wantError(err, "lacks a permission", "postgres.CommitTable", "CREATE TABLE")
	db.follow(err)
	db.wantError(start[item](db, with(own)).Err(), "lacks a permission", "Our Commits")

	db.exec(`GRANT SELECT, INSERT, UPDATE, DELETE ON "Our Commits" TO ` + user)
	db.must(start[item](db, with(own)).write(0, item{1, "a"}, item{2, "b"}).store())
	upsert := job{noCheckpoints: true, opts: []postgres.SinkOption{own, postgres.Upsert("id")}}
	db.wantError(start[item](db, upsert).Err(), "lacks a permission", "table items")

	db.exec("GRANT SELECT, UPDATE ON items TO " + user)
	db.must(start[item](db, upsert).write(0, item{2, "c"}).Close())
	db.wantItems(item{1, "a"}, item{2, "c"})
	db.wantText(`SELECT count(*) FROM "Our Commits"`, "1")
}

func TestRowSecurity(t *testing.T) {
	db := newDatabase(t, plainItems, "ALTER TABLE items ENABLE ROW LEVEL SECURITY; CREATE POLICY odd ON items USING (id % 2 = 1)").newUserWhoMayWrite()
	var rows []*postgres.RefusedRow
	db.must(start[item](db, with(collect(&rows))).write(0, item{1, "a"}, item{2, "b"}, item{3, "c"}).store())
	db.wantItems(item{1, "a"}, item{3, "c"})
	db.wantRefused(rows, "2")
}
