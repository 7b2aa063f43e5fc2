package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/examples/shop/model"
)

// opening is when the made-up events begin. They go on for about six hours.
var opening = time.Date(2024, 5, 1, 9, 0, 0, 0, time.UTC)

// A dataset has the rows of the input files. Clicks and orders come from two servers.
type dataset struct {
	products []Product
	clicks   [2][]Click
	orders   [2][]model.Order
	payments []Payment
}

// makeUp returns the same rows each time. Some are late, some orders come twice,
// some are never paid, and some name a product that is not in the table.
func makeUp() dataset {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(limit time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(limit/time.Second)+1)) * time.Second
	}
	var d dataset
	const listed = 40
	for n := range listed {
		category := []string{"kitchen", "garden", "books", "toys"}[n%4]
		p := Product{Sku: fmt.Sprint("sku-", n), Name: fmt.Sprint("Product ", n), Category: category, Since: opening.AddDate(0, 0, -random.IntN(900))}
		d.products = append(d.products, p)
		if n%10 == 0 {
			p.Category, p.Since = "clearance", opening.Add(upTo(6*time.Hour))
			d.products = append(d.products, p)
		}
	}

	for visit := range 2000 {
		user, at := fmt.Sprint("user-", random.IntN(400)), opening.Add(upTo(6*time.Hour))
		var product int
		for click := range 1 + random.IntN(6) {
			if click == 0 || random.IntN(3) > 0 {
				product = random.IntN(listed + 1)
			}
			at = at.Add(time.Second + upTo(5*time.Minute))
			server := random.IntN(2)
			d.clicks[server] = append(d.clicks[server], Click{User: user, Sku: fmt.Sprint("sku-", product), At: at})
		}
		if random.IntN(3) == 0 {
			continue
		}
		price := decimal.New(500*(1+random.Int64N(8))-1, -2)
		order := model.Order{ID: 1000 + model.OrderID(visit), User: user, SKU: fmt.Sprint("sku-", product), Price: price, At: at.Add(upTo(time.Minute))}
		server := random.IntN(2)
		d.orders[server] = append(d.orders[server], order)
		if random.IntN(10) > 0 {
			d.payments = append(d.payments, Payment{Order: int64(order.ID), At: order.At.Add(upTo(16 * time.Minute).Truncate(10 * time.Second))})
		}
		if random.IntN(10) == 0 {
			order.At = order.At.Add(upTo(10 * time.Second))
			d.orders[1-server] = append(d.orders[1-server], order)
		}
	}

	delay := func() time.Duration {
		if random.IntN(100) == 0 {
			return upTo(10 * time.Minute)
		}
		return upTo(time.Minute)
	}
	for server := range 2 {
		sortByArrival(d.clicks[server], func(c Click) time.Time { return c.At.Add(delay()) })
		sortByArrival(d.orders[server], func(o model.Order) time.Time { return o.At.Add(delay()) })
	}
	sortByArrival(d.payments, func(p Payment) time.Time { return p.At.Add(delay()) })
	return d
}

func sortByArrival[T comparable](rows []T, arrival func(T) time.Time) {
	arrivals := map[T]time.Time{}
	for _, row := range rows {
		arrivals[row] = arrival(row)
	}
	slices.SortStableFunc(rows, func(a, b T) int { return arrivals[a].Compare(arrivals[b]) })
}

func (d dataset) write(dir string) error {
	files := map[string][]byte{}
	add := func(name, header, cells string, at time.Time) {
		if files[name] == nil {
			files[name] = fmt.Appendln(nil, header)
		}
		files[name] = fmt.Appendf(files[name], "%s,%s\n", cells, at.Format(time.RFC3339))
	}
	for _, p := range d.products {
		add("products.csv", "sku,name,category,since", p.Sku+","+p.Name+","+p.Category, p.Since)
	}
	for server := range 2 {
		for _, c := range d.clicks[server] {
			add(fmt.Sprintf("clicks-%d.csv", server), "user,sku,at", c.User+","+c.Sku, c.At)
		}
		for _, o := range d.orders[server] {
			add(fmt.Sprintf("orders-%d.csv", server), "id,user,sku,price,at", fmt.Sprintf("%d,%s,%s,%s", o.ID, o.User, o.SKU, o.Price), o.At)
		}
	}
	for _, p := range d.payments {
		add("payments.csv", "order,at", fmt.Sprint(p.Order), p.At)
	}

	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}
