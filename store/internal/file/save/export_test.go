package save

var MaxRow = &maxRow
