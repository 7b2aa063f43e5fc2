package reading

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"time"
)

const bufferSize = 64 << 10

// LoopJSONLines reads a file with encoding/json.
func LoopJSONLines(path string) (total Total, err error) {
	file, err := os.Open(path)
	if err != nil {
		return total, err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, bufferSize), bufferSize)
	var o Order
	for lines.Scan() {
		o = Order{}
		if err := json.Unmarshal(lines.Bytes(), &o); err != nil {
			return total, err
		}
		total.Add(&o)
	}
	return total, lines.Err()
}

// LoopCSV reads a file with encoding/csv and strconv, and knows its columns.
func LoopCSV(path string) (total Total, err error) {
	file, err := os.Open(path)
	if err != nil {
		return total, err
	}
	defer func() { _ = file.Close() }()
	rows := csv.NewReader(bufio.NewReaderSize(file, bufferSize))
	rows.ReuseRecord = true
	if _, err := rows.Read(); err != nil {
		return total, err
	}
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return total, nil
		} else if err != nil {
			return total, err
		}
		o, err := parseOrder(row)
		if err != nil {
			return total, err
		}
		total.Add(&o)
	}
}

func parseOrder(row []string) (o Order, err error) {
	o.Customer, o.Item = row[1], row[2]
	if o.ID, err = strconv.ParseInt(row[0], 10, 64); err != nil {
		return o, err
	}
	quantity, err := strconv.ParseInt(row[3], 10, 32)
	if err != nil {
		return o, err
	}
	o.Quantity = int32(quantity)
	if o.Price, err = strconv.ParseFloat(row[4], 64); err != nil {
		return o, err
	}
	if o.Paid, err = strconv.ParseBool(row[5]); err != nil {
		return o, err
	}
	o.At, err = time.Parse(time.RFC3339, row[6])
	return o, err
}
