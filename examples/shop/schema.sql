CREATE TABLE IF NOT EXISTS revenue (
	category text,
	start    timestamptz,
	"end"    timestamptz NOT NULL,
	orders   bigint NOT NULL,
	total    numeric NOT NULL,
	largest  numeric NOT NULL,
	buyers   bigint NOT NULL,
	PRIMARY KEY (category, start)
);

CREATE TABLE IF NOT EXISTS unpaid (
	id       bigint PRIMARY KEY,
	"user"   text NOT NULL,
	sku      text NOT NULL,
	name     text NOT NULL,
	category text NOT NULL,
	price    numeric NOT NULL,
	at       timestamptz NOT NULL
);
