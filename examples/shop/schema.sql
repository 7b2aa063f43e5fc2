CREATE TABLE IF NOT EXISTS revenue (
	category text,
	start    timestamptz,
	"end"    timestamptz NOT NULL,
	orders   bigint NOT NULL,
	cents    bigint NOT NULL,
	buyers   bigint NOT NULL,
	PRIMARY KEY (category, start)
);

CREATE TABLE IF NOT EXISTS unpaid (
	id       bigint PRIMARY KEY,
	"user"   text NOT NULL,
	sku      text NOT NULL,
	name     text NOT NULL,
	category text NOT NULL,
	cents    bigint NOT NULL,
	at       timestamptz NOT NULL
);
