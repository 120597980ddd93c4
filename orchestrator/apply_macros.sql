-- Each turns its arguments into the options of `fairway apply`, for sql/apply_function.c.
-- query.c defines fairway_config().

CREATE MACRO fairway_row_apply(
    input, udf, "rows" := NULL, "parallel" := NULL, service := NULL, params := NULL
) AS TABLE FROM fairway_apply(to_json({mode: 'rows', options: {
    "table": input, "rows": "rows",
    udf: udf, "parallel": "parallel", service: service, params: params, config: fairway_config()
}})::VARCHAR);

CREATE MACRO fairway_group_apply(
    input, group_by, udf, order_by := NULL, "parallel" := NULL, service := NULL, params := NULL
) AS TABLE FROM fairway_apply(to_json({mode: 'groups', options: {
    "table": input, "by": group_by, "order-by": order_by,
    udf: udf, "parallel": "parallel", service: service, params: params, config: fairway_config()
}})::VARCHAR);

CREATE MACRO fairway_index_apply(
    times, udf, "parallel" := NULL, service := NULL, params := NULL
) AS TABLE FROM fairway_apply(to_json({mode: 'index', options: {
    times: times,
    udf: udf, "parallel": "parallel", service: service, params: params, config: fairway_config()
}})::VARCHAR);
