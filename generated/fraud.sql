-- Decision rules learned by treegen.
--
-- Hand edits are overwritten. To change a rule, pin it in a policy.
--
-- Predicts:  "fraud", one of "no", "yes"; a score is the chance of "yes"
-- Data:      2025.csv, 3,000 cases, sha256 a65cb215
-- Options:   --positive yes --max-flagged 0.15
-- Rules:     7, flagging 436 training cases, with 102 of the 155 "yes"
-- Held out:  flagging 148 of 1,000 test cases in 2026.csv, with 35 of the 55 "yes"
-- Retrain:   treegen update fraud.tree.json
--
-- A missing or unseen value fails every comparison, so it takes the else branch.
-- A rule's counts date from its last material change; `treegen show` has today's.
--
-- For DuckDB. The first WHEN that holds gives the rule.
-- f has columns of t as training read them, with NULL where a missing value matters.

WITH ruled AS (
  SELECT
    t.*,
    CASE
      WHEN f."days from insured to filed" <= 61 THEN CASE
        WHEN f."amount" > 1980 THEN 1 -- "yes", score 0.52; 104 cases, 55 "yes"
        ELSE 2 -- "yes", score 0.1; 222 cases, 22 "yes"
      END
      WHEN f."amount" > 3010 THEN CASE
        WHEN f."police_report" = 'yes' THEN 3 -- "no", score 0.011; 109 cases, 1 "yes"
        WHEN f."channel" = 'web' THEN 4 -- "yes", score 0.22; 110 cases, 25 "yes"
        ELSE 5 -- "no", score 0.06; 182 cases, 10 "yes"
      END
      WHEN f."age" <= 24 THEN 6 -- "no", score 0.08; 233 cases, 20 "yes"
      ELSE 7 -- "no", score 0.011; 2,040 cases, 22 "yes"
    END AS "predicted_fraud_rule"
  FROM "claims" AS t
  CROSS JOIN LATERAL (SELECT
    '||?|na|n/a|n.a.|null|nan|-nan|<na>|\n|none|nil|missing|#n/a|#na|#div/0!|#value!|#ref!|#num!|#name?|#null!|.|-|--|---|–|—|' AS "no_number",
    CASE
      WHEN trim(t."filed"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C <> ''
        THEN lower(trim(t."filed"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C)
    END AS "filed",
    CASE
      WHEN trim(t."insured"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C <> ''
        THEN lower(trim(t."insured"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C)
    END AS "insured"
  ) AS d
  CROSS JOIN LATERAL (SELECT
    CASE
      WHEN isfinite(try_cast(t."age"::VARCHAR AS DOUBLE)) AND instr(t."age"::VARCHAR, '_') = 0
        THEN t."age"::VARCHAR::DOUBLE
      WHEN instr(d."no_number", '|' || lower(trim(t."age"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C) || '|') = 0
        THEN CAST(translate(t."age"::VARCHAR, '_(', '??') AS DOUBLE)
    END AS "age",
    CASE
      WHEN isfinite(try_cast(t."amount"::VARCHAR AS DOUBLE)) AND instr(t."amount"::VARCHAR, '_') = 0
        THEN t."amount"::VARCHAR::DOUBLE
      WHEN instr(d."no_number", '|' || lower(trim(t."amount"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C) || '|') = 0
        THEN CAST(translate(t."amount"::VARCHAR, '_(', '??') AS DOUBLE)
    END AS "amount",
    lower(trim(t."channel"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C) AS "channel",
    (CASE
      WHEN regexp_matches(d."filed", '^([0-9]{4})-([0-9]{2})-([0-9]{2})($|[t ,_])')
        THEN CAST(substring(d."filed", 1, 10) AS DATE)
      WHEN d."filed" IS NOT NULL THEN CAST(error('"filed" must be a date') AS DATE)
    END - CASE
      WHEN regexp_matches(d."insured", '^([0-9]{4})-([0-9]{2})-([0-9]{2})($|[t ,_])')
        THEN CAST(substring(d."insured", 1, 10) AS DATE)
      WHEN d."insured" IS NOT NULL THEN CAST(error('"insured" must be a date') AS DATE)
    END) AS "days from insured to filed",
    CASE lower(trim(t."police_report"::VARCHAR, E' \t\n\x0b\f\r') COLLATE C)
      WHEN '1' THEN 'yes' WHEN '1.0' THEN 'yes' WHEN 'true' THEN 'yes'
      WHEN 'yes' THEN 'yes'
    END AS "police_report"
  ) AS f
)
SELECT
  *,
  CAST(CASE "predicted_fraud_rule"
    WHEN 1 THEN 0.52 WHEN 2 THEN 0.1 WHEN 3 THEN 0.011 WHEN 4 THEN 0.22 WHEN 5 THEN 0.06
    WHEN 6 THEN 0.08 WHEN 7 THEN 0.011
  END AS DOUBLE) AS "predicted_fraud_score",
  CASE "predicted_fraud_rule"
    WHEN 1 THEN 'yes' WHEN 2 THEN 'yes' WHEN 3 THEN 'no' WHEN 4 THEN 'yes' WHEN 5 THEN 'no'
    WHEN 6 THEN 'no' WHEN 7 THEN 'no'
  END AS "predicted_fraud"
FROM ruled;
