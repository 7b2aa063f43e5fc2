package parser

import "slices"

// formerHint is habitHint for a piece that has "was" where it does not fit.
func formerHint(sort string, pc piece, miss *mismatch) string {
	at := formerAt(pc, miss)
	if at < 0 {
		return ""
	}
	switch extra := pc.at(miss.index); {
	case sort == "topology":
		return `checkpoints do not file anything under the topology's name; leave out "was"`
	case sort == "struct", sort == "stream", sort == "enum", sort == "type":
		return `checkpoints match a type by what it holds, so a new name needs no "was"`
	case sort == "member":
		return `checkpoints match an enum's members by name, and a member cannot be renamed`
	case sort == "in":
		return `an input has no former name; to keep the name that checkpoints have for its tuples, give that with "as"`
	case sort == "aggregate":
		return `"was" and the former name end the line, as in: orders count was n`
	case sort == "window result", sort == "join result":
		return `a result needs no "was"; the former name of a window or join follows its own, before the "{"`
	case miss.index == at+2 && extra.Text == "was", miss.index == at+2 && extra.Text == "," && pc.at(at+3).Kind == Name:
		return `"was" takes one name: the one that the newest checkpoint has`
	case Inside(sort) != 0:
		return `"was" and the former name follow the new one, as in: ` + sort + " totals was sums {"
	case sort == "field":
		return `"was" and the former name end the line, as in: cents long was amount`
	case sort == "state":
		return `"was" and the former name end the line, as in: state total long keyed was sum`
	case sort == "timer":
		return `"was" and the former name end the line, as in: timer flush clock was write`
	}
	return ""
}

// formerAt returns the index of the "was" at or just before a mismatch, or -1.
// The first word of a piece is a name, and so is one after a word that wants a name.
func formerAt(pc piece, miss *mismatch) int {
	for at := max(miss.index-2, 1); at <= miss.index; at++ {
		before := pc.at(at - 1)
		wantsName := at > 1 && slices.Contains([]string{"as", "by", "from", "with"}, before.Text)
		if pc.at(at).Text == "was" && !wantsName && (before.Kind != Symbol || before.Text == ")") {
			return at
		}
	}
	return -1
}
