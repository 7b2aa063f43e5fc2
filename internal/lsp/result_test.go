package lsp

import "testing"

const windowedShop = shop + `type Sketch
stream Sale timed(at) { buyer Buyer, cents long, gift *Buyer, start time, at time }
window revenue {
	in Sale by fields(buyer.user_id, start)
	tumbling 5m
	// Takings.
	out Revenue { cents sum(cents), best top(3, cents) as Top }
}
join settle { in Sale by fields(cents); in Revenue by fields(cents) optional as period; within 1m; out Settled }
`

func TestCompletionInWindowsAndJoins(t *testing.T) {
	const window = "window w { in Sale by global; "
	const fields = "buyer cents gift start at"
	const aggregates = "count sum min max avg distinct first last top bottom list fold"
	c := start(t)
	for text, want := range map[string]string{
		"window w { ‸ }":                           "in out parallelism tumbling sliding session",
		"join j { ‸ }":                             "in out parallelism tumbling within",
		"window w { out R {}; in ‸ }":              "Sale Revenue Settled failed",
		"window w { in Sale by ‸ }":                "fields global",
		"join j { in Sale by ‸ }":                  "fields",
		"window w { in Sale by global ‸ }":         "as",
		"join j { in Sale by fields(at) ‸ }":       "optional as",
		"join j { in Sale by all optional ‸ }":     "as",
		"join j { within -1m ‸ }":                  "to",
		"join j { out ‸ }":                         "",
		window + "tumbling ‸ }":                    "day week month",
		window + "tumbling day ‸ }":                "in",
		window + "tumbling 1d ‸ }":                 "",
		window + "sliding 1d ‸ }":                  "every",
		window + "out R { ‸ } }":                   "",
		window + "out R { in ‸ } }":                aggregates,
		window + "out R { a distinct(at, at), b ‸": aggregates,
		window + "out R { n count ‸ } }":           "as was",
		window + "out R { n sum(cents) ‸ } }":      "as was",
		window + "out R { n count as N ‸ } }":      "was",
		window + "out R { n sum(‸) } }":            fields,
		window + "out R { n distinct(at,\n‸) } }":  fields,
		window + "out R { n top(‸) } }":            "",
		window + "out R { n top(3, gift.‸":         "user_id tags",
		window + "out R { n fold(‸) } }":           "Buyer Sketch",
		window + "out R { n count }\n‸ }":          "in out parallelism tumbling sliding session",

		"bolt b { in Sale by fields(gift.‸) }":      "",
		"bolt b { in Revenue from ‸ }":              "revenue",
		"bolt b { in failed(Sale) from ‸ }":         "",
		"bolt b { in late(‸) }":                     "Sale",
		"bolt b { in Revenue by fields(‸) }":        "buyer_user_id key_start start end cents best",
		"bolt b { in Settled by fields(sale.‸) }":   fields,
		"bolt b { in Settled by fields(period) ‸ }": "ordered as",
	} {
		if got := c.labels(c.openAt(untitled, windowedShop+text)); got != want {
			t.Errorf("%q offers %q, want %q", text, got, want)
		}
	}
}

func TestDefinitionOfResults(t *testing.T) {
	start(t).wantDefinitions(windowedShop, map[string]string{
		"bolt b { in Rev‸enue":                                       "out «Revenue»",
		"bolt b { state s []Set‸tled }":                              "out «Settled»",
		"bolt b { in Revenue by fields(b‸est) }":                     "«best» top",
		"bolt b { in Revenue by fields(key_st‸art) }":                "user_id, «start»)",
		"bolt b { in Revenue by fields(buyer_‸user_id) }":            "(«buyer.user_id»,",
		"bolt b { in Settled by fields(per‸iod) }":                   "as «period»",
		"window w { in Sale by global; out R { n max(gift.us‸er_id)": "«user_id» long",
		"window w { in Sale by global; out R { n fold(Sk‸etch) } }":  "«Sketch»",
	})
}

func TestHoverOverResults(t *testing.T) {
	const global = "type R struct {\n\tStart time.Time\n\tEnd   time.Time\n}"
	c := connect(t)
	c.initialize("plaintext")
	for text, want := range map[string]string{
		"bolt b { in «Rev‸enue»": "type Revenue struct {\n\tBuyerUserID int64\n\tKeyStart    time.Time\n\tStart       time.Time\n" +
			"\tEnd         time.Time\n\tCents       int64\n\tTop         []Sale\n}\n\nTakings.",
		"bolt b { in Settled from «set‸tle»":                                 "type Settled struct {\n\tSale   Sale\n\tPeriod *Revenue\n}",
		"// Why.\nwindow «‸w» { in Sale by global; out R {} }":               global + "\n\nWhy.",
		"window w { in Sale by global; out «‸R» {} }":                        global,
		"window w { in Sale by global; out R { «‸n» avg(gift.user_id) } }":   "N *float64",
		"window w { in Sale by global; out R { n fold(Sketch) as «O‸wn» } }": "Own Sketch",
		"window w { in Sale by global; out R { n «co‸unt» } }":               "The number of tuples.",
		"join j { in Sale by fields(at) optional as «pa‸id»; out J }":        "Paid *Sale",
	} {
		got := call[hover](c, "textDocument/hover", c.openAt(untitled, windowedShop+text))
		if got.Contents.Value != want || got.Range != rangeOf(windowedShop+text) {
			t.Errorf("%q shows %+v, want %q", text, got, want)
		}
	}
}
