package lock

var NewFields = newFields
