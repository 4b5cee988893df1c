<#macro money cents><span class="money<#if cents gt 20000> large</#if>">${(cents / 100)?string("#,##0.00")}</span></#macro>
<#macro panel title><section><h2>${title?capitalize}</h2><#nested></section></#macro>
<#function total lines>
  <#local sum = 0>
  <#list lines as line><#local sum += line.cents * line.quantity></#list>
  <#return sum>
</#function>
<!DOCTYPE html>
<html>
<head><title>Statement ${number}</title><script>track(${number})</script></head>
<body>
<#list orders?sort_by("customer")?chunk(10) as group>
  <@panel title="from ${group?first.customer} to ${group?last.customer}">
    <#list group as order>
      <table id="order-${order.id?c}" class="${order?item_parity}" onclick="show(${order.id?c})">
        <caption><a href="https://shop.example/${order.customer?url_path}">${order.customer?upper_case}</a> ${order.note!"no note"}</caption>
        <#list order.lines?filter(line -> line.quantity gt 0) as line>
          <tr><td>${line?counter}<td>${line.product?truncate(18)}<td>${line.quantity}<td><@money line.cents/>
        <#else>
          <tr><td colspan=4><b><i>nothing</b> ordered</i>
        </#list>
        <tr class="total"><td>${order.lines?map(line -> line.product?keep_before(" "))?join(", ")}<td><@money total(order.lines)/>
      </table>
    </#list>
  </@panel>
</#list>
</body>
</html>
