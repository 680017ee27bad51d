CREATE TABLE IF NOT EXISTS clinics (id TEXT PRIMARY KEY, name TEXT NOT NULL, reception TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS patients (clinic TEXT, phone TEXT, pin BLOB NOT NULL, tries INTEGER NOT NULL, PRIMARY KEY (clinic, phone));
CREATE TABLE IF NOT EXISTS slots (clinic TEXT, starts TEXT, phone TEXT, PRIMARY KEY (clinic, starts));
CREATE TABLE IF NOT EXISTS summaries (clinic TEXT, call TEXT, summary TEXT NOT NULL, PRIMARY KEY (clinic, call));

INSERT OR IGNORE INTO clinics VALUES ('north', 'the North Clinic', '+15555550101'), ('south', 'the South Clinic', '+15555550102');
