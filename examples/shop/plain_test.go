package main

import (
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/examples/shop/model"
)

// reports has the rows of each output file.
type reports struct {
	visits      []Visit
	revenue     []Revenue
	ranking     []Ranking
	conversions []Conversion
	unpaid      []Sale
	late        []lateEvent
}

// plainly works out the reports with loops over all the rows.
func plainly(d dataset) reports {
	var r reports
	clicks, lateClicks := judge(func(c Click) time.Time { return c.At }, d.clicks[:]...)
	orders, lateOrders := judge(func(o model.Order) time.Time { return o.At }, d.orders[:]...)
	payments, latePayments := judge(func(p Payment) time.Time { return p.At }, d.payments)
	for _, c := range lateClicks {
		r.late = append(r.late, lateEvent{Click: &c})
	}
	for _, o := range lateOrders {
		r.late = append(r.late, lateEvent{Order: &o})
	}
	for _, p := range latePayments {
		r.late = append(r.late, lateEvent{Payment: &p})
	}

	sales := plainSales(orders, d.products)
	r.visits, r.revenue, r.ranking = plainVisits(clicks), plainRevenue(sales), plainRanking(sales)
	clicksOf := groupBy(clicks, func(c Click) string { return c.User })
	paymentsOf := groupBy(payments, func(p Payment) int64 { return p.Order })
	for _, s := range sales {
		for _, c := range clicksOf[s.User] {
			if c.Sku == s.Sku && within(30*time.Minute, c.At, s.At) {
				r.conversions = append(r.conversions, Conversion{Click: c, Sale: s})
			}
		}
		if !slices.ContainsFunc(paymentsOf[s.ID], func(p Payment) bool { return within(15*time.Minute, s.At, p.At) }) {
			r.unpaid = append(r.unpaid, s)
		}
	}
	return r
}

// judge returns the rows that are on time, by time and then by file, and those that are late.
func judge[T any](at func(T) time.Time, files ...[]T) (onTime, late []T) {
	for _, rows := range files {
		var watermark time.Time
		for _, row := range rows {
			if at(row).Before(watermark) {
				late = append(late, row)
				continue
			}
			onTime = append(onTime, row)
			if next := at(row).Add(-time.Minute); next.After(watermark) {
				watermark = next
			}
		}
	}
	slices.SortStableFunc(onTime, func(a, b T) int { return at(a).Compare(at(b)) })
	return onTime, late
}

func plainSales(orders []model.Order, products []Product) (sales []Sale) {
	for _, copies := range groupBy(orders, func(o model.Order) model.OrderID { return o.ID }) {
		o, valid := copies[0], Product{Category: "unknown"}
		for _, p := range products {
			if p.Sku == o.SKU && !p.Since.After(o.At) && p.Since.After(valid.Since) {
				valid = p
			}
		}
		sales = append(sales, Sale{ID: int64(o.ID), User: o.User, Sku: o.SKU, Name: valid.Name, Category: valid.Category, Price: o.Price, At: o.At})
	}
	return sales
}

func plainVisits(clicks []Click) (visits []Visit) {
	const gap = 30 * time.Minute
	for user, rest := range groupBy(clicks, func(c Click) string { return c.User }) {
		for len(rest) > 0 {
			n := 1
			for n < len(rest) && within(gap, rest[n-1].At, rest[n].At) {
				n++
			}
			products := groupBy(rest[:n], func(c Click) string { return c.Sku })
			visits = append(visits, Visit{
				User: user, Start: rest[0].At, End: rest[n-1].At.Add(gap),
				Clicks: int64(n), Products: int64(len(products)), Landing: rest[0],
			})
			rest = rest[n:]
		}
	}
	return visits
}

func plainRevenue(sales []Sale) (revenue []Revenue) {
	const length = 5 * time.Minute
	for start, sales := range groupBy(sales, func(s Sale) time.Time { return s.At.Truncate(length) }) {
		for category, sales := range groupBy(sales, func(s Sale) string { return s.Category }) {
			buyers := groupBy(sales, func(s Sale) string { return s.User })
			largest := slices.MaxFunc(sales, func(a, b Sale) int { return a.Price.Cmp(b.Price) })
			revenue = append(revenue, Revenue{
				Category: category, Start: start, End: start.Add(length),
				Orders: int64(len(sales)), Total: total(sales), Largest: largest.Price, Buyers: int64(len(buyers)),
			})
		}
	}
	return revenue
}

func plainRanking(sales []Sale) (ranking []Ranking) {
	for start, sales := range groupBy(sales, func(s Sale) time.Time { return s.At.Truncate(time.Hour) }) {
		end, salesOf := start.Add(time.Hour), groupBy(sales, func(s Sale) string { return s.Sku })
		var best []Demand
		for _, sku := range slices.Sorted(maps.Keys(salesOf)) {
			best = append(best, Demand{Sku: sku, Start: start, End: end, Total: total(salesOf[sku])})
		}
		slices.SortStableFunc(best, func(a, b Demand) int { return b.Total.Cmp(a.Total) })
		ranking = append(ranking, Ranking{Start: start, End: end, Best: best[:min(10, len(best))]})
	}
	return ranking
}

func within(limit time.Duration, first, second time.Time) bool {
	return !second.Before(first) && second.Sub(first) <= limit
}

func total(sales []Sale) (sum decimal.Decimal) {
	for _, s := range sales {
		sum = sum.Add(s.Price)
	}
	return sum
}

func groupBy[T any, K comparable](rows []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, row := range rows {
		groups[key(row)] = append(groups[key(row)], row)
	}
	return groups
}
